"""Lists the safe spots for a pill bottle, and sets it down. Try it beside `setdown simulate`:

python examples/place.py simulator
"""

import sys

from setdown.client import connect, make_request


def main(namespace: str = "") -> int:
    request = make_request(footprint=0.045, height=0.1, mass=0.06)
    with connect(namespace, timeout=30.0) as robot:
        for spot in robot.find_spots(request)[:3]:
            print(f"spot at {spot.position.round(2)} in {spot.frame}, score {spot.score:.2f}")
        result = robot.place(request, on_phase=lambda phase, seconds: print(phase.name))
    print(f"{result.message}; holder: {result.holder.name}")
    return 0 if result else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
