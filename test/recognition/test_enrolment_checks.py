from support.recognition import views_of

from recognition.enrolment import Shot
from recognition.enrolment_checks import color_warnings, size_warnings
from recognition.photographs.views import photograph_view


def test_the_view_whose_size_stands_out_is_named():
    view = views_of("ball")[0][0]
    lengths = {"a": 0.16, "b": 0.15, "c": 0.17, "no handle": 0.04}
    shots = [Shot(source, view, (length, 0.03, 0.01)) for source, length in lengths.items()]
    assert size_warnings(shots[:3], (0.16, 0.03, 0.01)) == []
    (warning,) = size_warnings(shots, None)
    assert "but 0.040 m in no handle;" in warning


def test_a_photograph_of_something_else_is_named():
    views = [*views_of("crème box")[0], views_of("ball")[0][0]]
    shots = [Shot(str(n), photograph_view(v.image, v.mask), None) for n, v in enumerate(views)]
    assert color_warnings(shots) == [
        "what was cut out of 2 looks like none of the other photographs"
    ]
