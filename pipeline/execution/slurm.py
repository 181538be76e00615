"""When a Slurm job has ended. submitit takes every state that it does not know for an end."""

from submitit.slurm.slurm import SlurmInfoWatcher

# PREEMPTED is left out, because such a job is queued again.
_FINAL_STATES = (
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "REVOKED",
    "TIMEOUT",
)


class Watcher(SlurmInfoWatcher):
    """Waits for a job that is suspended, stopped, held or being set up."""

    def is_done(self, job_id: str, mode: str = "standard") -> bool:
        # A state may go on, as in "CANCELLED by 1000".
        return self.get_state(job_id, mode).upper().startswith(_FINAL_STATES)
