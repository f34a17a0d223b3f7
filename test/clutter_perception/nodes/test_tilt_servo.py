import signal
import time

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from clutter_perception.messages.basics import read_stamp
from clutter_perception.nodes.tilt_servo import TiltServo
from setdown.simulation.head.servo_emulator import ServoEmulator
from setdown.simulation.head.servo_model import ServoModel


@pytest.fixture
def servo():
    emulator = ServoEmulator(ServoModel("XM430", time.time_ns, 0.15))
    yield emulator
    emulator.close()


def test_sweeps_on_request_and_tells_of_an_overload_and_of_a_pulled_cable(ros, servo):
    states = ros.collect(JointState, "joint_states")
    transforms = ros.node.transforms
    ros.start(
        TiltServo,
        port=str(servo.port),
        protocol=2,
        reply_timeout=5.0,
        mode="once",
        max_tilt=0.4,
        speed=1.0,
    )
    client = ros.node.create_client(Trigger, "sweep")
    ros.wait(lambda: states and client.service_is_ready())
    assert ros.result(client.call_async(Trigger.Request())).success
    ros.wait(lambda: states[-1].position[0] > 0.398)
    assert states[-1].name == ["tilt_joint"]
    assert servo.model.angles(read_stamp(states[-1].header.stamp)) == pytest.approx(0.4, abs=0.05)
    ros.wait(lambda: transforms.lookup("tilt_mount", "laser")[2, 0] < -0.388)

    reports = ros.collect(DiagnosticArray, "/diagnostics")

    def rates():
        values = (one for report in reports for status in report.status for one in status.values)
        return [int(one.value) for one in values if one.key == "readings a second"]

    assert 0 < ros.wait(lambda: any(rates()) and max(rates())) <= 55

    servo.unplug()
    ros.said(str(servo.port))
    assert not ros.result(client.call_async(Trigger.Request())).success
    servo.model.overload()
    servo.plug_in()
    ros.said("overloaded")


def test_the_servo_stops_when_the_process_is_ended(ros, servo):
    process = ros.spawn(
        "tilt_servo", port=str(servo.port), protocol=2, reply_timeout=5.0, speed=0.001
    )
    ros.wait(lambda: servo.model.angles(time.time_ns() + 10**12) > 1.2)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert servo.model.angles(time.time_ns() + 10**12) == pytest.approx(
        servo.model.angle, abs=0.002
    )
    assert servo.model.angle < 1.2
