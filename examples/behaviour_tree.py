"""Sets a pill bottle down beside the mug, or else anywhere. Try it beside `setdown simulate`:

python examples/behaviour_tree.py simulator
"""

import sys
import time

from py_trees.common import Status
from py_trees.composites import Selector
from py_trees.display import unicode_tree

from setdown.client import connect, make_request
from setdown.client.behaviour import SetDown


def main(namespace: str = "") -> int:
    with connect(namespace, timeout=30.0) as robot:
        choices = [
            SetDown("beside the mug", robot, make_request(0.045, 0.1, beside="mug")),
            SetDown("anywhere", robot, make_request(0.045, 0.1)),
        ]
        tree = Selector("put it down", memory=True, children=choices)
        tree.setup_with_descendants()
        while tree.status not in (Status.SUCCESS, Status.FAILURE):
            tree.tick_once()
            time.sleep(0.05)
        print(unicode_tree(tree, show_status=True))
    return 0 if tree.status == Status.SUCCESS else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
