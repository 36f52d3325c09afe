import pytest

from stream_coref import InputError
from stream_coref.evaluation.corpora import LabelledDialog
from stream_coref.evaluation.overlay import join_texts


def dialog(text, mentions=()):
    return LabelledDialog(dialog_id="d", clauses=[{"speaker": "agent", "text": text, "mentions": mentions}])


def test_offsets_get_their_text_or_say_that_it_is_missing():
    mentions = [{"start": 0, "end": 5, "entity": "e1"}]
    assert join_texts([dialog("", mentions)], [dialog("A van.")]) == [dialog("A van.", mentions)]
    with pytest.raises(InputError, match="dialog d holds only offsets"):
        join_texts([dialog("", mentions)], [])
