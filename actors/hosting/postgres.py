"""Logs in PostgreSQL, which any number of arenas may share.

A battle's row has the token of its latest claim, and only a write with that token is taken. Both
a claim and a write update that row, so each write falls wholly before a claim or is refused.
"""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC

import orjson

from tiltyard.logs import LogError
from tiltyard.logs.database import Database, DatabaseLog
from tiltyard.logs.files import NoSuchBattle

from .storage import BattleFinished, Claim, IdTaken, StoredBattle, TakenOver, Write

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
INSERT INTO tiltyard_battles (id, owner) SELECT * FROM json_each_text(%s) ORDER BY 1
ON CONFLICT (id) DO UPDATE SET owner = excluded.owner WHERE tiltyard_battles.size = 0
"""

# A setting that is stricter than `on` stays. The answer is the writes that were refused.
_WRITE = """
SELECT set_config('synchronous_commit', CASE WHEN %(synced)s THEN 'on' ELSE 'off' END, true)
WHERE NOT %(synced)s OR current_setting('synchronous_commit') = 'off';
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
UPDATE tiltyard_battles SET owner = %s WHERE id = %s AND size > 0 AND NOT finished RETURNING size
"""

_LOST = """
SELECT key FROM json_each_text(%s)
WHERE NOT EXISTS (SELECT FROM tiltyard_battles WHERE id = key AND owner = value)
"""

_REMOVE = """
WITH removed AS (
    DELETE FROM tiltyard_battles
    WHERE (finished OR size = 0) AND extract(epoch FROM now() - written) >= %s
    RETURNING finished
)
SELECT count(*) FROM removed WHERE finished
"""


def list_database(database: Database) -> list[StoredBattle]:
    query = "SELECT id, finished, size, written FROM tiltyard_battles WHERE size > 0 ORDER BY id"
    return [
        StoredBattle(id, finished, size, written.astimezone(UTC))
        for id, finished, size, written in database.query(query)
    ]


class Postgres:
    """A `Storage`. Opening it makes its tables, unless they are there."""

    shared = True
    open_files = 0

    def __init__(self, url: str, *, synced: bool) -> None:
        self._database = Database(url, pooled=True)
        self._synced = synced
        self.name = self._database.name
        if self._database.query("SELECT to_regclass('tiltyard_checkpoints')") == [(None,)]:
            self._database.query(_TABLES)

    def log(self, id: str) -> DatabaseLog:
        return DatabaseLog(self._database, id)

    def write(self, writes: Sequence[Write]) -> None:
        writes = [each for each in writes if not each.error]
        if firsts := [each.claim for each in writes if not each.claim.size]:
            self._database.query(_CREATE, (_owners(firsts),))
        rows = orjson.dumps([_row(*each) for each in enumerate(writes)]).decode()
        [(refused,)] = self._database.query(_WRITE, {"writes": rows, "synced": self._synced})
        for write in (writes[number] for number in refused):
            log = self.log(write.claim.id)
            if write.claim.size:
                write.error = TakenOver(f"{log}: another arena has taken the battle over")
            else:
                write.error = IdTaken(f"{log}: already exists, and a log never overwrites")

    def claim(self, id: str) -> tuple[Claim, bytes | None]:
        claim, query = Claim(id), self._database.query
        if not (claimed := query(_CLAIM, (claim.token, id))):
            if query("SELECT 1 FROM tiltyard_battles WHERE id = %s AND finished", (id,)):
                raise BattleFinished(f"{self.log(id)}: the battle is finished")
            raise NoSuchBattle(f"{self.log(id)}: there is no such battle")
        [(claim.size,)] = claimed
        kept = query("SELECT data FROM tiltyard_checkpoints WHERE battle = %s", (id,))
        return claim, kept[0][0] if kept else None

    def mend(self, claim: Claim, size: int) -> None:
        if size != claim.size:  # A write is whole records, and arrives whole or not at all.
            raise LogError(f"{self.log(claim.id)}: is damaged: it ends in mid-record")

    def lost(self, claims: Sequence[Claim]) -> list[str]:
        return [id for (id,) in self._database.query(_LOST, (_owners(claims),))]

    def listing(self) -> list[StoredBattle]:
        return list_database(self._database)

    def remove_finished(self, seconds: float) -> int:
        return int(self._database.query(_REMOVE, (seconds,))[0][0])

    def close(self) -> None:
        self._database.close()


def _owners(claims: Sequence[Claim]) -> str:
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
