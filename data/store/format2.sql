-- From format version 1 to 2. backfill.py then fills these tables from what the workspace holds.

-- Protocols that came in a bundle, and when their author froze them. Null where it does not say.
create table bundled_protocols (protocol varchar primary key, frozen timestamp);

-- These three outlive studies, as protocols and exposures do. marks.py says what the hashes are of.
-- `origin` is the test set, clip store or run that they were taken from.
create table marks (
    test_set varchar not null, origin varchar not null, family varchar not null,
    kind varchar not null, hashes blob not null, size integer not null, twins integer not null
);
create table shared_samples (test_set varchar not null, other varchar not null);  -- in both directions
create table looks_without_protocol (look varchar primary key, test_set varchar not null);

create macro sharing_samples(wanted) as table
    select wanted union select other from shared_samples where test_set = wanted;

-- What each timing ran, whatever the names, and the order in which timings reached this workspace.
create table timed_work (
    timing varchar not null, work varchar not null, test_set varchar not null,
    arrival integer not null
);
