from pathlib import Path

import numpy as np
from scipy.special import erf, softmax
from support.recognition import need_weights, print_, see

from clutter_perception.backbone.weights import load_weights


def reference(weights, tokens):
    """The transformer as its paper gives it, in plain NumPy and full precision."""

    def linear(values, name):
        return values @ weights[name + ".weight"].T + weights[name + ".bias"]

    def norm(values, name):
        standard = (values - values.mean(-1, keepdims=True)) / np.sqrt(
            values.var(-1, keepdims=True) + 1e-6
        )
        return standard * weights[name + ".weight"] + weights[name + ".bias"]

    for block in (f"encoder.layer.{layer}." for layer in range(12)):
        normed = norm(tokens, block + "norm1")
        q, k, v = (
            linear(normed, f"{block}attention.attention.{part}").reshape(-1, 6, 64)
            for part in ("query", "key", "value")
        )
        mixed = np.einsum(
            "hij,jhc->ihc", softmax(np.einsum("ihc,jhc->hij", q, k) / 8, axis=-1), v
        ).reshape(-1, 384)
        tokens = (
            tokens
            + linear(mixed, block + "attention.output.dense")
            * weights[block + "layer_scale1.lambda1"]
        )
        hidden = linear(norm(tokens, block + "norm2"), block + "mlp.fc1")
        tokens = (
            tokens
            + linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, block + "mlp.fc2")
            * weights[block + "layer_scale2.lambda1"]
        )
    return norm(tokens, "layernorm")[0]


def test_the_integer_graph_agrees_with_the_plain_model_whatever_else_is_in_the_batch():
    network, weights = need_weights(), load_weights()
    images = [
        print_(1, (170, 20, 20))[:112, :112],
        see(("ball", 0, 0, 0), seed=1)[0].frame.photo.image[94:206, 144:256],
    ]
    wanted = [np.ones((8, 8), bool), np.pad(np.ones((6, 6), bool), 1)]
    for image, patches, (summary, tokens) in zip(
        images, wanted, network.embed(images, wanted), strict=True
    ):
        expected = reference(weights, network._backbone.embed(image, patches))
        assert summary @ expected / np.linalg.norm(summary) / np.linalg.norm(expected) > 0.9
        assert len(tokens) == patches.sum()


def test_it_gives_the_tokens_of_the_published_model():
    """The reference is from Hugging Face's transformers, with the model's own preprocessing values."""
    with np.load(Path(__file__).with_name("dinov2_reference.npz")) as stored:
        image, summary, tokens = (stored[name] for name in ("image", "summary", "tokens"))
    [(our_summary, our_tokens)] = need_weights().embed([image], [np.ones((8, 8), bool)])
    ours, theirs = np.vstack([our_summary, our_tokens]), np.vstack([summary, tokens]).astype(float)
    errors = np.linalg.norm(ours - theirs, axis=1) / np.linalg.norm(theirs, axis=1)
    assert (
        errors.mean() < 0.14
    )  # 8-bit arithmetic costs 0.10; a mean and deviation of 0.5 would cost 0.29.
