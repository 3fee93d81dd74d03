"""A sweep's work is counted in rows read, since a plan that goes wrong reads each row once for every other."""

import psycopg
import pytest
from tests.retention.scenes import OLD_RUNS, sweep
from tests.support.driving import call, eventually

from kubelore.api.holds import PLACE_HOLD

COUNT = 2_000
FILL = """
    WITH stored AS (
        INSERT INTO entities (namespace, id, type, source, fingerprint, content, metadata, created_at)
        SELECT %(namespace)s, n, CASE WHEN n %% 5 = 0 THEN 'trajectory' ELSE 'guideline' END,
            CASE WHEN n %% 5 = 0 THEN 'T' || n / 5 END, decode(md5(n::text), 'hex'), '"text"', '{}', '2020-01-01'
        FROM generate_series(0, %(count)s - 1) n RETURNING *
    )
    INSERT INTO links SELECT seq, 1, 'T' || id::int / 5, 'wrote', namespace, 'made' FROM stored WHERE source IS NULL"""
READ = """
    SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"""
OTHERS = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_a_sweep_stays_linear_in_a_held_namespace_that_the_statistics_do_not_know(engine, database_url):
    with psycopg.connect(database_url, autocommit=True) as conn:
        for table in ("entities", "links"):
            conn.execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        conn.execute(FILL, {"namespace": "team-b", "count": COUNT})
        conn.execute("ANALYZE")
        conn.execute(FILL, {"namespace": "team-a", "count": COUNT})
        call(engine, PLACE_HOLD, reason="case 1", trace_id="T3")
        assert sweep(engine, OLD_RUNS, apply=True, approve=True, restoreWindowDays=0).deleted == COUNT - 5
        # A connection reports its counts as it ends.
        engine.close()
        eventually(lambda: conn.execute(OTHERS).fetchone() == (0,))
        assert COUNT < conn.execute(READ).fetchone()[0] < 100 * COUNT
