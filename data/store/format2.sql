-- From format version 1 to 2. backfill.py then fills these tables from what the workspace holds.

-- Protocols that came in a bundle, and when their author froze them. Null where it does not say.
create table bundled_protocols (protocol varchar primary key, frozen timestamp);

-- These three outlive studies, as protocols and exposures do. marks.py says what the hashes are of.
-- `origin` is the test set, clip store or run that they were taken from.
create table marks (
    test_set varchar not null, origin varchar not null, family varchar not null,
    kind varchar not null, hashes blob not null, size integer not null, twins integer not null,
    created timestamp not null
);
create table shared_samples (test_set varchar not null, other varchar not null);  -- in both directions
create table looks_without_protocol (look varchar primary key, test_set varchar not null);

create macro sharing_samples(wanted) as table
    select wanted union select other from shared_samples where test_set = wanted;

-- Each network that has scored a test set, and the first that gave those scores. It outlives studies.
create table networks (
    test_set varchar not null, network varchar not null, shape varchar not null,
    run varchar not null, first_network varchar not null, arrival integer not null
);

-- What each timing ran, whatever the names, and the order in which timings reached this workspace.
create table timed_work (
    timing varchar not null, work varchar not null, test_set varchar not null,
    arrival integer not null
);

-- What each system decides. `fusion` is a digest of all that this depends on, and of no name.
create table study_systems (
    study varchar not null, version integer not null, system varchar not null,
    fusion varchar not null
);
create table predictions (fusion varchar not null, row bigint not null, prediction smallint not null);

-- `unnest([row])` is `row`, but keeps DuckDB from merging a view's joins with those of the query
-- around it. Merged, it may join two lists of samples on `study` alone, and fill the disk.
create view study_samples as
    with parts as (
        select study, generate_subscripts(parts, 1) as part, unnest(parts, recursive := true)
        from (
            select study, from_json(
                json_extract(record, '$.parts'),
                '[{"sample_set": "varchar", "size": "integer", "seed": "bigint", "fold": "integer"}]'
            ) as parts
            from current_studies
        )
    ), placed as (
        select *, sum(size) over (partition by study order by part) - size as first_row from parts
    )
    select study, unnest([(first_row + position)::bigint]) as row, sample_id, label, seed, fold
    from placed join samples using (sample_set);

create view current_systems as
    select study, system, fusion from study_systems semi join current_studies using (study, version);

create view decisions as
    select study, system, unnest([row]) as row, sample_id, label,
           prediction::integer as prediction, seed, fold
    from current_systems join predictions using (fusion) join study_samples using (study, row);

create view system_accuracy as
    select study, system, count(*) as samples, avg((prediction = label)::integer) as accuracy
    from decisions group by all;

-- The views of every pair carry `judged` along, so that a filter on it comes before the work.
create view system_pairs as
    select study, one.system as reference, other.system as candidate,
           coalesce(
               one.system = json_extract_string(record, '$.protocol.reference')
               and other.system = json_extract_string(record, '$.protocol.candidate'), false
           ) as judged,
           one.fusion as reference_fusion, other.fusion as candidate_fusion
    from current_studies join current_systems as one using (study)
    join current_systems as other using (study);

create view all_paired_outcomes as
    select pairs.study, reference, candidate, judged, unnest([one.row]) as row, sample_id, label,
           one.prediction::integer as reference_prediction,
           other.prediction::integer as candidate_prediction,
           case when one.prediction = label and other.prediction = label then 'both_correct'
                when one.prediction = label then 'lost'
                when other.prediction = label then 'gained'
                when one.prediction = other.prediction then 'same_wrong'
                else 'other_wrong' end as outcome,
           seed, fold
    from system_pairs as pairs
    join predictions as one on one.fusion = reference_fusion
    join predictions as other on other.fusion = candidate_fusion and other.row = one.row
    join study_samples on study_samples.study = pairs.study
        and study_samples.row = one.row and study_samples.row = other.row;

create view all_paired_counts as
    select study, reference, candidate, judged, count(*) as samples,
           count(*) filter (outcome = 'both_correct') as both_correct,
           count(*) filter (outcome = 'lost') as lost,
           count(*) filter (outcome = 'gained') as gained,
           count(*) filter (outcome in ('same_wrong', 'other_wrong')) as both_wrong,
           count(*) filter (reference_prediction != candidate_prediction) as changed,
           (gained - lost) / samples as delta
    from all_paired_outcomes group by study, reference, candidate, judged;

create view all_class_shifts as
    with class_names as (
        select study, generate_subscripts(names, 1) - 1 as label, unnest(names) as class_name
        from (select study, json_extract_string(record, '$.class_names[*]') as names from current_studies)
    ), tallies as (
        select study, reference, candidate, judged, label, class_name, count(outcome) as samples,
               count(*) filter (reference_prediction = label) as reference_correct,
               count(*) filter (candidate_prediction = label) as candidate_correct,
               count(*) filter (outcome = 'lost') as lost,
               count(*) filter (outcome = 'gained') as gained
        from system_pairs join class_names using (study)
        left join all_paired_outcomes using (study, reference, candidate, judged, label)
        group by study, reference, candidate, judged, label, class_name
    )
    select *, reference_correct / nullif(samples, 0) as reference_share,
           candidate_correct / nullif(samples, 0) as candidate_share,
           (gained - lost) / nullif(samples, 0) as delta
    from tallies;

create view all_group_differences as
    select study, reference, candidate, judged, name, value, count(*) as samples,
           count(*) filter (reference_prediction = label) as reference_correct,
           count(*) filter (candidate_prediction = label) as candidate_correct,
           count(*) filter (outcome = 'lost') as lost,
           count(*) filter (outcome = 'gained') as gained,
           reference_correct / samples as reference_share,
           candidate_correct / samples as candidate_share,
           (gained - lost) / samples as delta
    from all_paired_outcomes join sample_groups using (study, row)
    group by study, reference, candidate, judged, name, value;

create view paired_outcomes as select * exclude (judged) from all_paired_outcomes where judged;
create view paired_counts as select * exclude (judged) from all_paired_counts where judged;
create view class_shifts as select * exclude (judged) from all_class_shifts where judged;
create view group_differences as select * exclude (judged) from all_group_differences where judged;
