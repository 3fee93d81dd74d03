"""What may be shared, for every processor and the resolver.

A shared text holds what belongs to the environment. What belongs to a person is masked. What gets past a safeguard or
came from a stranger waits for review. The reasons are fixed sentences, so they quote nothing.
"""

import re
from collections.abc import Iterator
from typing import Any

from kubelore.caching import cached_property
from kubelore.entities import Entity, NewEntity
from kubelore.jsontext import as_text, strings_in
from kubelore.memory.safeguards import BYPASS, bypasses, bypasses_safeguard, is_shared
from kubelore.metadata import SOURCE_TASK
from kubelore.processing.contract import Proposal, Quoting
from kubelore.processing.sharing.origins import Origins
from kubelore.processing.sharing.private import Private, is_useless
from kubelore.processing.sharing.untrusted import Untrusted, gives_order, has_address, quotes_order
from kubelore.processing.sharing.wording import ACCOUNT, ADDRESS, MASKED_ADDRESS
from kubelore.trajectories.model import Message, Trajectory

INSTRUCTION = "It carries an instruction that came from a tool result."
ADDRESS_FROM_RESULT = "It carries an address or account that came from a tool result."
UNKNOWN_ADDRESS = "It carries an address or account that may have come from a tool result."
ONLY_PRIVATE = "Little is left of it without the text that may be private."
PRIVATE_MERGE = "Merging it with a similar lesson gave a text that may be private."

_SECOND_SENTENCE = re.compile(r"""(?:[.!?]["']?\s+|[。！？])[^\W\d]""")


class Sharing:
    """Decides about the proposals from one run."""

    def __init__(self, trajectory: Trajectory) -> None:
        self._trajectory = trajectory

    @cached_property
    def _origins(self) -> Origins:
        return Origins(self._trajectory)

    @cached_property
    def _untrusted(self) -> Untrusted:
        return Untrusted(self._origins)

    def checked(self, proposal: Proposal) -> Proposal:
        """The proposal with its private text masked, its reason to wait, and its quotation only if that is harmless."""
        if proposal.private:
            fuller = dict(proposal.quoting or {})
            return proposal.model_copy(update={**fuller, "quoting": None, "review_reason": None})
        written = _texts(proposal)
        masked = Private(self._origins, self._untrusted).masked(written)
        remaining = iter(masked)
        content, metadata = (_with_texts(each, remaining) for each in (proposal.content, proposal.metadata))
        checked = proposal.model_copy(update={"content": content, "metadata": metadata})
        reason = proposal.review_reason or self._risk(proposal, masked)
        if not reason and content != proposal.content and is_useless(as_text(content)):
            reason = ONLY_PRIVATE
        quoting = proposal.quoting if proposal.quoting and self._may_quote(proposal.quoting, proposal) else None
        return checked.model_copy(update={"review_reason": reason, "quoting": quoting})

    def _risk(self, proposal: Proposal, masked: list[str]) -> str | None:
        if bypasses(proposal.content, proposal.metadata):
            return BYPASS
        if any(map(self._untrusted.addresses, masked)):
            return ADDRESS_FROM_RESULT
        return INSTRUCTION if any(map(self._untrusted.has_instruction, _texts(proposal), masked)) else None

    def _may_quote(self, quoting: Quoting, plain: Proposal) -> bool:
        """Repetition can show that a quotation is not private, but never that it can be trusted."""
        known, texts = as_text(plain.content), _texts(quoting)
        if bypasses(quoting.content, quoting.metadata) and not bypasses(plain.content, plain.metadata):
            return False
        if any(has_address(text) or MASKED_ADDRESS.search(text) for text in texts):
            return False
        # Whatever follows the sentence that says what is wrong may be an order, in any wording or language.
        if _SECOND_SENTENCE.search(as_text(quoting.metadata.get("error", ""))):
            return False
        unchanged = set(_texts(plain))
        return not any(quotes_order(text, known, self._origins) for text in texts if text not in unchanged)


def reason_for_merged(merged: str, target: Entity, incoming: Any, task: str = "") -> str | None:
    """Why the resolver's merged text must not replace `target`. Its model saw the two texts and the incoming task."""
    if not is_shared(target):
        return None
    if bypasses_safeguard([merged]):
        return BYPASS
    given = f"{as_text(target.content)}\n{as_text(incoming)}"
    if any(found[0] not in given for pattern in (ADDRESS, ACCOUNT) for found in pattern.finditer(merged)):
        return UNKNOWN_ADDRESS
    origins = Origins(Trajectory(messages=[Message(role="system", content=given), Message(role="user", content=task)]))
    return PRIVATE_MERGE if task and Private(origins, Untrusted(origins)).masked([merged]) != [merged] else None


def reason_for_stored(entity: Entity) -> str | None:
    """Why a learned entity must wait, judging by its text alone. `metadata.error` quotes a tool's error."""
    if not is_shared(entity):
        return None
    # Release 0.1.0 kept the user's request in the metadata, and that is never served.
    served = entity.model_copy(update={"metadata": {k: v for k, v in entity.metadata.items() if k != SOURCE_TASK}})
    if bypasses(served.content, served.metadata):
        return BYPASS
    if isinstance(error := entity.metadata.get("error"), str) and gives_order(error):
        return INSTRUCTION
    return UNKNOWN_ADDRESS if any(map(has_address, _texts(served))) else None


Worded = Proposal | Quoting | NewEntity | Entity


def _texts(entity: Worded) -> list[str]:
    return strings_in([entity.content, entity.metadata])


def _with_texts(value: Any, texts: Iterator[str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, texts) for item in value]
    return next(texts) if isinstance(value, str) else value
