-- From format version 1 to 2. backfill.py then fills these tables from what the workspace holds.

-- Protocols that came in a bundle, and when their author froze them. Null where it does not say.
create table bundled_protocols (protocol varchar primary key, frozen timestamp);
