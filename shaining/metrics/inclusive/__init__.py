"""Fitness and precision of diagrams with inclusive joins, on their own token game.

A net needs thousands of arcs to tell when such a join may fire, and those arcs tie all its branches together.
"""
