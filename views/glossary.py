"""What each term means, for tooltips and the report."""

GLOSSARY = {
    "Stream": "One network that sees one form of a clip, such as its joints or its bones.",
    "System": "A weighted sum of streams. Its decision is the class with the highest sum.",
    "Reference": "The system that you have now.",
    "Candidate": "The cheaper system that would replace the reference.",
    "Cascade": "A cascade runs one stream at a time, and stops once the top class leads clearly. A "
    "fixed subset runs the same streams on every sample, which suits a hard deadline.",
    "Scout": "A cheap stream outside the reference that goes first, and decides alone if sure.",
    "Certified": "Both lower bounds are above the margin on every endpoint, and no dearer step of "
    "the search has failed its cautious bound.",
    "Budget": "The most that a sample may cost on average. The search starts there.",
    "Basis": "Where costs come from: forward passes that were counted, costs that you declared, or "
    "times that were measured.",
    "Endpoint": "A measure of quality on which the candidate must not fall too far.",
    "Macro-F1": "The mean F1 score of the classes that have a test sample.",
    "Top-1 accuracy": "The share of samples whose highest score is their true class's.",
    "pp": "Percentage points: 90% less 1 pp is 89%.",
    "Difference": "Candidate minus reference, in percentage points (pp). Below 0 is a loss.",
    "Margin": "The largest loss that is acceptable, written as a negative difference.",
    "Cluster": "A group of samples that belong together, such as one setup or one subject. "
    "Clusters are resampled whole.",
    "Bound": "The lowest difference that the data leave plausible. A loss beyond the margin is "
    "ruled out if the bound is above it.",
    "The paper's rule": "The rule of the stream-reduction paper whose method Streamcut follows. It "
    "asks only that the bootstrap bound be above the margin.",
    "Bootstrap bound": "The paper's lower confidence bound on the difference, from resampling the "
    "clusters. It passes too easily when clusters or changed decisions are few.",
    "Jackknife": "A lower bound from leaving out each cluster in turn. It allows for few clusters.",
    "With skew": "The jackknife bound, lowered because a loss often sits in a few clusters.",
    "Score": "Tango's lower bound for paired counts. It allows for few samples.",
    "Cautious bound": "The lower of the score bound and the jackknife bound with its allowance "
    "for skew. It guards against few samples and few clusters.",
    "Search bound": "The lowest cautious bound on the search's way to this system, less any luck "
    "of its plan. It must be above the margin too.",
    "Bound for these runs": "The lowest bound that the verdict rests on, over all seeds together.",
    "With retraining": "A lower bound on the mean difference over new trainings and new clusters.",
    "Adjusted p": "How often resampling would look this good if the true loss equalled the margin, "
    "multiplied by the number of endpoints.",
    "Verdict": "Met: both bounds are above the margin. Inconclusive: only the bootstrap bound is, "
    "or there is one cluster. Not met: the bootstrap bound is not.",
    "Status": "Whether the protocol was stored before its scores existed (prespecified), is the "
    "first look at scores from elsewhere (imported), or came later (post hoc).",
    "Lost": "Samples that the reference gets right and the candidate gets wrong.",
    "Gained": "Samples that the reference gets wrong and the candidate gets right.",
    "Power": "The share of simulated studies of this size whose verdict is met.",
    "Spread": "The standard deviation of the clusters' true differences, without sampling noise.",
    "Smallest margin": "The margin nearest to 0, for all endpoints, at which the power is 80%.",
    "Beyond chance": "Whether the lost and gained counts differ by more than coin flips would, "
    "at 5% across all classes together.",
    "Regime": "Where clips come from: arrays in memory, a file mapping that is kept (warm reuse), "
    "or one that is opened anew for each clip (fresh mapping).",
    "Saving": "One minus the candidate's cost, such as its time, over the reference's.",
    "SD": "The standard deviation of the saving between the timing's processes.",
    "Lower bound": "A 97.5% one-sided bound on the saving, from resampling the clusters.",
    "Ceiling": "The saving if everything but the candidate's forward passes took no time.",
    "Frames read": "The mean number of distinct source frames that one clip needs.",
    "Pareto": "No cheaper subset is as good, and none of the same cost is better.",
    "ECE": "Expected calibration error: the mean gap between confidence and accuracy, in 15 bins.",
    "NLL": "Negative log-likelihood of the true class, in nats. Lower is better.",
}
GLOSSARY_ALIASES = {"Real spread": "Spread", "Bootstrap": "Bootstrap bound", "Clusters": "Cluster"}


def meaning(heading: str) -> str | None:
    """The help for a column, whatever its unit."""
    term = heading.partition(" (")[0]
    return GLOSSARY.get(GLOSSARY_ALIASES.get(term, term))
