"""The families' likelihoods as Laplace's method takes them, with any shape as a side predictor."""

import math
from dataclasses import replace

import numpy as np

from shortlist.arrays import Floats
from shortlist.design.design import Design
from shortlist.families.family import Family
from shortlist.families.gamma import gamma_inverse, gamma_log
from shortlist.families.negbin import THETA_RANGE, negbin, rising
from shortlist.kinds.mixed.numerics.laplace import UNFED, RowModel, Sides
from shortlist.rowwise import Derivatives, Values, exp, log_near, rowwise

CLUMPING = 0.5  # 1 / √θ to start from. In these terms Poisson counts are the ordinary point 0
INVERSE_UNIT = 0.2  # of the inverse link's predictor: effects much larger would take it past 0
STIRLING_FROM = 1e3


@rowwise
def _theta(clumping: Values) -> Values:
    return 1 / (clumping * clumping + 1 / THETA_RANGE[1])


@rowwise
def clumped(y: Values, eta: Values, sides: Sides) -> Derivatives:
    return negbin(y, eta, _theta(sides[0]))


@rowwise
def clumped_remainder(y: Values, sides: Sides) -> Values:
    return -rising(y, _theta(sides[0]))[0]


@rowwise
def _with_shape(y: Values, unit: Derivatives, log_shape: Values) -> Derivatives:
    shape, excess = exp(log_shape), unit[0] - 1 - log_near(y, y - 1)
    return shape * excess, shape * unit[1], shape * unit[2], 0.0, shape * unit[4], 0.0


@rowwise
def shaped_log(y: Values, eta: Values, sides: Sides) -> Derivatives:
    return _with_shape(y, gamma_log(y, eta, 0.0), sides[0])


@rowwise
def shaped_inverse(y: Values, eta: Values, sides: Sides) -> Derivatives:
    return _with_shape(y, gamma_inverse(y, eta, 0.0), sides[0])


@rowwise
def shape_remainder(y: Values, sides: Sides) -> Values:
    shape = exp(sides[0])
    if shape > STIRLING_FROM:
        return (math.log(2 * math.pi) - sides[0]) / 2 + 1 / (12 * shape)
    return math.lgamma(shape) - shape * (sides[0] - 1)


def row_model(family: Family, design: Design) -> RowModel:
    y, weights, count = design.y, design.weights, len(design.owner)
    mean = np.average(family.start(y, weights), weights=weights)
    level = float(family.link.of_mean(np.array(mean)))
    cold = np.where(design.owner < 0, level - design.offset.mean(), 0.0)
    if not design.formula.intercept:
        cold = np.linalg.lstsq(design.x, level - design.offset, rcond=None)[0]
    limit = family.limit  # whose constants do not depend on a shape
    rows = RowModel(
        row=family.row_likelihood.row,  # type: ignore[arg-type]  # it reads no side
        y=y,
        weights=weights,
        offset=design.offset,
        x=design.x.T,
        feeds=np.arange(count)[:, None],
        shapes=np.zeros(0),
        folded=np.zeros(0, bool),
        cold=cold,
        saturated=limit.saturated(y),
        constant=limit.constant(y, weights, design.response.trials),
    )
    if not family.extra_parameters:
        return rows
    feeds = np.array([[UNFED, count], *([column, UNFED] for column in range(count))])
    rows = replace(rows, x=np.vstack([rows.x, np.ones(design.n)]), feeds=feeds)
    if family.discrete:
        shapes, folded = np.array([CLUMPING]), np.ones(1, bool)
        return replace(rows, row=clumped, remainder=clumped_remainder, shapes=shapes, folded=folded)
    positive = family.row_likelihood.positive
    return replace(
        rows,
        row=shaped_inverse if positive else shaped_log,
        remainder=shape_remainder,
        shapes=-np.log([np.log(y).var() or 1.0]),
        folded=np.zeros(1, bool),
        saturated=0.0,
        constant=-float(weights @ np.log(y)),
        unit=INVERSE_UNIT * level if positive else 1.0,
    )


def shaped(family: Family, shapes: Floats) -> Family:
    """A gamma's shape does not change its means, and stays with the fit."""
    return (
        replace(family, theta=float(_theta(shapes[0])))
        if family.discrete and len(shapes)
        else family
    )
