"""Labels kept apart from their text, for dialogs that may not be copied."""

from collections.abc import Iterable, Sequence

from stream_coref.errors import InputError
from stream_coref.evaluation.corpora import LabelledDialog


def _lacks_text(dialog: LabelledDialog) -> bool:
    return any(clause.mentions and not clause.text for clause in dialog.clauses)


def join_texts(dialogs: Sequence[LabelledDialog], sources: Iterable[LabelledDialog]) -> list[LabelledDialog]:
    """Give each dialog that holds only offsets the text of the source with its id."""
    texts = {source.dialog_id: [clause.text for clause in source.clauses] for source in sources}
    return [_join(dialog, texts.get(dialog.dialog_id, [])) if _lacks_text(dialog) else dialog for dialog in dialogs]


def _join(dialog: LabelledDialog, texts: Sequence[str]) -> LabelledDialog:
    if len(texts) != len(dialog.clauses):
        raise InputError(f"dialog {dialog.dialog_id} holds only offsets; name the file with its text in --texts")
    clauses = [clause.model_copy(update={"text": text}) for clause, text in zip(dialog.clauses, texts, strict=True)]
    return dialog.model_copy(update={"clauses": clauses})
