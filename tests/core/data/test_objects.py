from splitwright.core.data.column import Column
from splitwright.core.data.containers import concatenate_containers
from splitwright.core.data.objects import load_objects
from splitwright.core.kernel import IntArray, Tape


def test_large_object_that_several_nodes_refer_to_is_copied_once():
    text = b'{"note":"%b"}' % (b"x" * 10_000)
    large, tape = concatenate_containers([Column.from_json([text])]), Tape()
    objects = Column(tape, IntArray(large.copy_to(tape).nodes[0] for _ in range(10)))
    assert load_objects(objects).get_texts() == [text] * 10
    assert tape.get_text_size() < 2 * len(text)
