from types import SimpleNamespace

from clutter_perception.head.photo_history import MOST_BYTES, PhotoHistory

PIXELS = bytes(MOST_BYTES // 20)


def image(seconds):
    stamp = SimpleNamespace(sec=0, nanosec=round(seconds * 1e9))
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp), data=PIXELS, seconds=seconds)


def test_gives_the_nearest_image():
    history = PhotoHistory()
    for seconds in (1.0, 1.2, 1.1, 1.3):
        history.add(image(seconds))
    assert history.nearest(1_130_000_000).seconds == 1.1


def test_a_long_sweep_of_large_images_still_has_one_near_its_middle():
    history = PhotoHistory()
    for count in range(600):
        history.add(image(count / 30))
    assert len(history._messages) == 20
    assert abs(history.nearest(10 * 10**9).seconds - 10) < 2


def test_forgets_the_future_when_time_jumps_back():
    history = PhotoHistory()
    for seconds in (5.0, 1.0):
        history.add(image(seconds))
    assert history.nearest(5 * 10**9).seconds == 1.0
