-- Format version 1. docs/schema.md describes the views, which are the part to query.

create table meta (format_version integer not null);

create table samples (
    sample_set varchar not null, position integer not null,
    sample_id varchar not null, label integer not null
);
create table groupings (digest varchar primary key, levels varchar[] not null, codes integer[] not null);

create table runs (
    run varchar primary key, sample_set varchar not null, weights varchar,
    scores_digest varchar not null, provenance varchar not null, created timestamp not null
);
create table scores (run varchar not null, position integer not null, logits float[] not null);
create table curves (weights varchar not null, epoch integer not null, metric varchar not null, value double);

create table protocols (
    protocol varchar primary key, test_set varchar not null, study varchar not null,
    definition varchar not null, status varchar not null, earlier_looks integer not null,
    created timestamp not null
);
create table draws (protocol varchar not null, replicate integer not null, clusters smallint[] not null);
-- The weights or score files whose results on a test set have been seen. It outlives studies.
create table exposures (test_set varchar not null, source varchar not null);

create table studies (
    study varchar not null, version integer not null, record varchar not null,
    source varchar not null, created timestamp not null, primary key (study, version)
);
create table study_runs (
    study varchar not null, version integer not null, stream varchar not null,
    run varchar not null, first_row integer not null
);
create table study_groups (
    study varchar not null, version integer not null, name varchar not null, digest varchar not null
);

create table timings (timing varchar primary key, study varchar not null, record varchar not null, created timestamp not null);
create table traces (
    timing varchar not null, regime varchar not null, process integer not null,
    clip integer not null, cluster varchar not null, role varchar not null,
    stage varchar not null, ms double not null
);

create table notes (study varchar not null, sample_id varchar, text varchar not null, created timestamp not null);

create view current_studies as
    select * from studies qualify version = max(version) over (partition by study);

create view sample_scores as
    select study, stream, first_row + position as row, sample_id, label,
           list_position(logits, list_max(logits)) - 1 as prediction, logits, run
    from study_runs semi join current_studies using (study, version)
    join runs using (run) join scores using (run) join samples using (sample_set, position);

create view sample_groups as
    select study, name, generate_subscripts(codes, 1) - 1 as row,
           unnest(list_select(levels, [code + 1 for code in codes])) as value
    from study_groups semi join current_studies using (study, version) join groupings using (digest);

create view stream_accuracy as
    select study, stream, count(*) as samples, avg((prediction = label)::integer) as accuracy
    from sample_scores group by all;

create view latency_traces as
    select study, created, record ->> 'host' as host, record ->> 'device' as device,
           record -> 'settings' ->> 'engine' as engine, traces.*
    from timings join traces using (timing);
