"""The queue of messages that wait for extraction. It lives in the store, so it survives a kill."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from graphmem.model.records import Claim, Job, MessageRow
from graphmem.stores import Writer
from graphmem.stores.base import Range

MAX_ATTEMPTS = 3


def lease(writer: Writer, limit: int, length: timedelta) -> list[Job]:
    """One worker has a scope at a time, so that each message is read knowing those before it."""
    while jobs := writer.page(Job, Range("position", limit=limit), state="pending"):
        if any(job.leased_until and job.leased_until > writer.now for job in jobs):
            return []
        if jobs[0].attempts >= MAX_ATTEMPTS:
            fail(writer, jobs[0], f"{MAX_ATTEMPTS} workers stopped while reading it")
            continue
        if jobs[0].attempts == MAX_ATTEMPTS - 1:  # one of these may be killing its worker: try each alone
            jobs = jobs[:1]
        leased = [replace(job, attempts=job.attempts + 1, leased_until=writer.now + length) for job in jobs]
        writer.put(leased)
        return leased
    return []


def adopt(writer: Writer, rows: Sequence[MessageRow], limit: int, length: timedelta) -> list[Job]:
    """Lease the latest jobs that wait in these messages' sessions: "she" may refer to one of them."""
    waiting = writer.page(
        Job, Range("position", high=rows[0].position, limit=limit, descending=True), state="pending"
    )
    free = {job.message_id: job for job in waiting if not job.attempts and not job.leased_until}
    sessions = {row.session for row in rows}
    earlier = [
        row for row in writer.find(MessageRow, *({"id": one} for one in free)) if row.session in sessions
    ]
    jobs = [replace(free[row.id], leased_until=writer.now + length) for row in earlier]
    writer.put(jobs)
    return jobs


def reread(writer: Writer, later: Sequence[MessageRow], length: timedelta | None) -> list[Job]:
    """Queue again messages that were read without one that was said before them.

    One that waits anyway is left alone. So is one with unscored claims, which may be an LLM's.
    """
    matches = [{"message_id": row.id} for row in later]
    left = {job.message_id for job in writer.find(Job, *matches)}
    left |= {claim.message_id or "" for claim in writer.find(Claim, *matches) if claim.confidence is None}
    until = writer.now + length if length else None
    jobs = [Job(row.id, row.position, leased_until=until, again=True) for row in later if row.id not in left]
    writer.put(jobs)
    return jobs


def release(writer: Writer, jobs: Sequence[Job]) -> None:
    held = set(jobs) & set(writer.find(Job, *({"message_id": job.message_id} for job in jobs)))
    writer.put(replace(job, attempts=job.attempts - 1, leased_until=None) for job in held)


def requeue(writer: Writer, rows: Sequence[MessageRow], length: timedelta) -> list[Job]:
    jobs = [
        Job(row.id, row.position, leased_until=writer.now + length, again=True)
        for row in writer.find(MessageRow, *({"id": row.id} for row in rows))
    ]
    writer.put(jobs)
    return jobs


def fail(writer: Writer, job: Job, cause: str) -> None:
    if writer.get(Job, message_id=job.message_id):
        writer.put(
            [Job(job.message_id, job.position, "failed", max(job.attempts, 1), cause, again=job.again)]
        )
