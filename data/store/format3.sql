-- From format version 2 to 3.

-- A stream of predicted labels is stored as one class number a row, which is no score.
create or replace view sample_scores as
    select study, stream, first_row + position as row, sample_id, label,
           if(len(held) = 1, held[1]::integer, list_position(held, list_max(held)) - 1) as prediction,
           if(len(held) = 1, null, held) as logits, run
    from study_runs semi join current_studies using (study, version)
    join runs using (run) join (select run, position, logits as held from scores) using (run)
    join samples using (sample_set, position);
