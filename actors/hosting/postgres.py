"""Logs in PostgreSQL, which any number of arenas may share.

A battle's row has the token of its latest claim, and only a write with that token is taken. Both
a claim and a write update that row, so each write falls wholly before a claim or is refused.

So an arena that has lost a battle answers only the commands that were committed before. Its `view`
may be stale for up to a second, until the battle leaves as `TakenOver`.

A commit waits for every standby that `synchronous_standby_names` requires, whatever
`synchronous_commit` is set to.
"""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, LiteralString

import orjson

from tiltyard.logs import LogError
from tiltyard.logs.database import Database, DatabaseLog
from tiltyard.logs.files import NoSuchBattle

from .storage import BattleFinished, IdTaken, LogClaim, Retention, StoredBattle, TakenOver, Write

# This goes before each statement that changes anything, whatever the database or the role has set.
# `on` waits for the disk and for any standby that is required. Only `remote_apply` is stricter.
_SETTINGS = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL client_min_messages = warning;
SELECT set_config('synchronous_commit', CASE WHEN %(synced)s THEN 'on' ELSE 'off' END, true)
WHERE NOT %(synced)s OR current_setting('synchronous_commit') <> 'remote_apply';
"""

_TABLES = """
SELECT pg_advisory_xact_lock(hashtext('tiltyard'));
CREATE TABLE IF NOT EXISTS tiltyard_battles (
    id text COLLATE "C" PRIMARY KEY,
    owner text NOT NULL,
    size bigint NOT NULL DEFAULT 0,
    finished boolean NOT NULL DEFAULT false,
    written timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 50);
CREATE TABLE IF NOT EXISTS tiltyard_chunks (
    battle text COLLATE "C" REFERENCES tiltyard_battles ON DELETE CASCADE,
    start bigint,
    data bytea NOT NULL,
    PRIMARY KEY (battle, start)
);
CREATE TABLE IF NOT EXISTS tiltyard_checkpoints (
    battle text COLLATE "C" PRIMARY KEY REFERENCES tiltyard_battles ON DELETE CASCADE,
    data bytea NOT NULL
);
"""

# A row with no data is all that is left of an opening that was never answered.
_CREATE = """
INSERT INTO tiltyard_battles (id, owner) SELECT * FROM json_each_text(%(owners)s) ORDER BY 1
ON CONFLICT (id) DO UPDATE SET owner = excluded.owner WHERE tiltyard_battles.size = 0
"""

# The answer is the writes that were refused.
_WRITE = """
WITH writes AS (
    SELECT * FROM json_to_recordset(%(writes)s) AS each (
        number int, id text, owner text, start bigint, size bigint, finished boolean,
        data text, checkpoint text
    )
), appended AS (
    UPDATE tiltyard_battles AS battle
    SET size = writes.size, finished = writes.finished, written = now()
    FROM writes
    WHERE battle.id = writes.id AND battle.owner = writes.owner
        AND writes.size > writes.start AND battle.size BETWEEN writes.start AND writes.size
    RETURNING writes.*
), taken AS (
    SELECT * FROM appended
    UNION ALL
    SELECT writes.* FROM writes JOIN tiltyard_battles AS battle USING (id, owner, size)
    WHERE writes.size = writes.start
), chunks AS (
    INSERT INTO tiltyard_chunks SELECT id, start, decode(data, 'base64') FROM appended
    ON CONFLICT (battle, start) DO UPDATE SET data = excluded.data
), checkpoints AS (
    INSERT INTO tiltyard_checkpoints SELECT id, decode(checkpoint, 'base64') FROM taken
    WHERE checkpoint <> '' AND NOT finished
    ON CONFLICT (battle) DO UPDATE SET data = excluded.data
), needless AS (
    DELETE FROM tiltyard_checkpoints WHERE battle IN (SELECT id FROM appended WHERE finished)
)
SELECT array(SELECT number FROM writes EXCEPT SELECT number FROM taken)
"""

_CLAIM = """
UPDATE tiltyard_battles SET owner = %(owner)s, written = now()
WHERE id = %(id)s AND size > 0 AND NOT finished RETURNING size
"""

# An arena marks its running battles once a minute, so that no other takes them for abandoned.
_LEAST_UNFINISHED_SECONDS = 120
_LOST = """
UPDATE tiltyard_battles SET written = now() WHERE id IN (
    SELECT id FROM tiltyard_battles JOIN json_each_text(%(owners)s) ON id = key AND owner = value
    WHERE written < now() - interval '1 minute' FOR UPDATE OF tiltyard_battles SKIP LOCKED
);
SELECT key FROM json_each_text(%(owners)s)
WHERE NOT EXISTS (SELECT FROM tiltyard_battles WHERE id = key AND owner = value)
"""

_IS_EXPIRED = """
extract(epoch FROM now() - written)
    >= CASE WHEN finished OR size = 0 THEN %(finished)s::float8 ELSE %(unfinished)s::float8 END
"""
_EXPIRED = f"SELECT id FROM tiltyard_battles WHERE {_IS_EXPIRED}"
_REMOVE = f"""
DELETE FROM tiltyard_battles WHERE id = ANY(%(ids)s::text[]) AND {_IS_EXPIRED}
RETURNING id, finished OR size = 0
"""

# The time goes as a number, as its text depends on the database's `DateStyle`.
_LIST = """
SELECT id, finished, size, extract(epoch FROM written)::float8 FROM tiltyard_battles
WHERE size > 0 ORDER BY id
"""


def list_database(database: Database) -> list[StoredBattle]:
    return [
        StoredBattle(id, finished, size, datetime.fromtimestamp(written, UTC))
        for id, finished, size, written in database.query(_LIST)
    ]


class Postgres:
    """A `Storage`. Opening it makes its tables, unless they are there, and tries its statements."""

    shared = prepared = True
    low_on_room = False  # PostgreSQL does not tell.
    open_files = 0

    def __init__(self, url: str, *, synced: bool, retention: Retention) -> None:
        self._database = Database(url, for_writing=True)
        self._synced = synced
        self.name = self._database.name
        try:
            if self._database.query("SELECT to_regclass('tiltyard_checkpoints')") == [(None,)]:
                self._change(_TABLES, synced=False)  # The first write syncs this too.
            # These touch no rows, so they fail only if the role lacks permission.
            self._change(_CREATE, owners="{}")
            self._change(_WRITE, writes="[]")
            self._change(_CLAIM, owner="", id="")
            if retention.shortest_seconds:
                self.remove([], retention)
        except BaseException:
            self.close()
            raise

    def prepare(self) -> None:
        pass

    def log(self, id: str) -> DatabaseLog:
        return DatabaseLog(self._database, id)

    def write(self, writes: Sequence[Write]) -> None:
        writes = [each for each in writes if not each.error]
        if firsts := [each.claim for each in writes if not each.claim.size]:
            self._change(_CREATE, owners=_owners(firsts))
        rows = orjson.dumps([_row(*each) for each in enumerate(writes)]).decode()
        [(refused,)] = self._change(_WRITE, writes=rows)
        for write in (writes[number] for number in refused):
            log = self.log(write.claim.id)
            if write.claim.size:
                write.error = TakenOver(f"{log}: another arena has taken the battle over")
            else:
                write.error = IdTaken(f"{log}: already exists, and a log never overwrites")

    def claim(self, id: str) -> tuple[LogClaim, bytes | None]:
        claim, query = LogClaim(id), self._database.query
        if not (claimed := self._change(_CLAIM, owner=claim.token, id=id)):
            if query("SELECT 1 FROM tiltyard_battles WHERE id = %s AND finished", (id,)):
                raise BattleFinished(f"{self.log(id)}: the battle is finished")
            raise NoSuchBattle(f"{self.log(id)}: there is no such battle")
        [(claim.size,)] = claimed
        kept = query("SELECT data FROM tiltyard_checkpoints WHERE battle = %s", (id,))
        return claim, kept[0][0] if kept else None

    def mend(self, claim: LogClaim, size: int) -> None:
        if size != claim.size:  # A write is whole records, and arrives whole or not at all.
            raise LogError(f"{self.log(claim.id)}: is damaged: it ends in mid-record")

    def lost(self, claims: Sequence[LogClaim]) -> list[str]:
        return [id for (id,) in self._change(_LOST, owners=_owners(claims), synced=False)]

    def listing(self) -> list[StoredBattle]:
        return list_database(self._database)

    def expired(self, retention: Retention) -> list[str]:
        return [id for (id,) in self._database.query(_EXPIRED, _ages(retention))]

    def remove(self, ids: Sequence[str], retention: Retention) -> dict[str, bool]:
        return dict(self._change(_REMOVE, ids=list(ids), **_ages(retention)))

    def close(self) -> None:
        self._database.close()

    def _change(self, statement: LiteralString, **values: object) -> list[tuple[Any, ...]]:
        return self._database.query(_SETTINGS + statement, {"synced": self._synced, **values})


def _ages(retention: Retention) -> dict[str, float | None]:
    unfinished = retention.unfinished_seconds
    return {
        "finished": retention.finished_seconds,
        "unfinished": unfinished and max(unfinished, _LEAST_UNFINISHED_SECONDS),
    }


def _owners(claims: Sequence[LogClaim]) -> str:
    return orjson.dumps({each.id: each.token for each in claims}).decode()


def _row(number: int, write: Write) -> dict[str, object]:
    claim = write.claim
    return {
        "number": number,
        "id": claim.id,
        "owner": claim.token,
        "start": claim.size,
        "size": claim.size + len(write.data),
        "finished": write.has_footer,
        "data": b64encode(write.data).decode(),
        "checkpoint": b64encode(write.checkpoint or b"").decode(),
    }
