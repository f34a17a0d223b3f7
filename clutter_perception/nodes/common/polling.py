"""Reading a fast topic in batches.

rclpy's executor spends about 0.1 ms on each message that it delivers, which for a robot's wrench,
joint states and TF at 500 Hz each is more than all that is done with them.
"""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.subscription import Subscription


class Polled(ReentrantCallbackGroup):
    """The executor leaves this group's messages in their queues, for `take_all`."""

    def can_execute(self, entity: Any) -> bool:
        return False


def take_all(subscription: Subscription) -> list[Any]:
    """The waiting messages, oldest first. They are taken as `rclpy.wait_for_message` takes one."""
    messages = []
    with subscription.handle:
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                break
            messages.append(taken[0])
    return messages
