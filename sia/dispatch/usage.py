"""Prices, and usage with a label that says how well it is known."""

from collections.abc import Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from sia.store.records import OperationSettled, Temperature
from sia.store.records.task_records import Dollars, Model, Quality, Tokens, Usage

_INPUT_SHARE = 0.65
_BEST_FIRST: tuple[Quality, ...] = ("actual", "calculated", "estimated", "unknown")


class Saving(TypedDict):
    baseline: str
    baseline_cost_usd: float
    saved_usd: float
    quality: Quality


class Reported(TypedDict):
    """What a host or a worker says that an attempt used."""

    input_tokens: NotRequired[Tokens | None]
    output_tokens: NotRequired[Tokens | None]
    cost_usd: NotRequired[Dollars | None]
    source: NotRequired[str | None]
    temperature: NotRequired[Temperature | None]


def dollars(amount: float) -> float:
    """Rounded, so that sums that meet a ceiling exactly are not over it."""
    return round(amount, 8)


def price(model: Model, tokens_in: float, tokens_out: float) -> float:
    spent = tokens_in * model["input_usd_per_million"] + tokens_out * model["output_usd_per_million"]
    return dollars(spent / 1_000_000)


def estimate(model: Model, tokens: int) -> float:
    return price(model, tokens * _INPUT_SHARE, tokens * (1 - _INPUT_SHARE))


def labelled(reported: Reported, model: Model, estimated_tokens: int) -> Usage:
    """An attempt that reports no tokens is charged its estimate."""
    tokens_in, tokens_out, cost = (
        reported.get("input_tokens"),
        reported.get("output_tokens"),
        reported.get("cost_usd"),
    )
    quality: Quality = "calculated"
    if tokens_in is None and tokens_out is None:
        tokens_in, quality = round(estimated_tokens * _INPUT_SHARE), "estimated"
        tokens_out = estimated_tokens - tokens_in
    tokens_in, tokens_out = tokens_in or 0, tokens_out or 0
    return {
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
        "cost_usd": price(model, tokens_in, tokens_out) if cost is None else cost,
        "source": reported.get("source")
        or ("estimate" if (quality, cost) == ("estimated", None) else "receipt"),
        "quality": quality if cost is None else "actual",
    }


def spent(receipts: Sequence[OperationSettled]) -> tuple[int, float]:
    used = [each["telemetry"] for each in receipts]
    return sum(each["total_tokens"] for each in used), dollars(sum(each["cost_usd"] for each in used))


def weakest(qualities: Sequence[Quality]) -> Quality:
    """A sum is known only as well as its worst part."""
    return max(qualities, key=_BEST_FIRST.index, default="unknown")


def saving(receipts: Sequence[OperationSettled], strong: Model, quality: Quality) -> Saving | None:
    """Failed attempts count against the saving, since the baseline is assumed not to need them."""
    done = {
        (each["task"], each["role"]): each["telemetry"] for each in receipts if each["status"] == "complete"
    }
    baseline = dollars(
        sum(price(strong, each["input_tokens"], each["output_tokens"]) for each in done.values())
    )
    if not baseline:
        return None
    return {
        "baseline": f"the same tokens on {strong['id']} at its configured prices, with no attempt repeated",
        "baseline_cost_usd": baseline,
        "saved_usd": dollars(baseline - spent(receipts)[1]),
        "quality": weakest([quality, "calculated"]),
    }
