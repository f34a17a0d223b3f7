"""Asking a running robot, from Python, for safe spots and to set down what it holds."""

from placement_planner.faults import Code, Holder, Phase
from setdown.client.answers import Result, Spot
from setdown.client.connection import Client, connect
from setdown.client.goal import Goal
from setdown.client.requests import Request, make_request

__all__ = [
    "Client",
    "Code",
    "Goal",
    "Holder",
    "Phase",
    "Request",
    "Result",
    "Spot",
    "connect",
    "make_request",
]
