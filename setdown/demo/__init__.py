"""`setdown demo`: every node at work on a simulated robot, and the record of it."""
