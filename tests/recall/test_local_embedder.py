import json

import numpy as np
import onnx
import pytest
from tests.support.searching import found, scalar, write_all

from kubelore.errors import Unavailable
from kubelore.llm.embedders import open_embedder
from kubelore.settings import Settings

DEFAULT = Settings.model_fields["embedder"].default
# The second is longer than the 128 tokens that the model's tokenizer.json names.
TEXTS = ["Renew the TLS certificate before it expires.", "retry " * 200 + "Round the totals to whole cents. " * 20]
FIRST_COMPONENTS_IN_0_1_0 = [[-0.0205, 0.0286, 0.0412, -0.0295, -0.035], [-0.0148, 0.0265, 0.0283, 0.041, -0.014]]


@pytest.fixture(scope="session")
def float32(local_embedder):
    embedder = open_embedder(Settings(embedder_precision="float32"), DEFAULT)
    embedder.fetch()
    return embedder


@pytest.fixture(params=["local_embedder", "float32"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_text_gets_the_same_vector_alone_and_in_a_batch(either):
    texts = ["a far longer text " * 5000, "short", "", *(f"Step {n}. " + "Then wait. " * (n % 7) for n in range(20))]
    batch = either.embed(texts)
    assert np.allclose(batch, [either.embed([text])[0] for text in texts], atol=1e-5)
    assert np.allclose(np.linalg.norm(batch, axis=1), 1, atol=1e-5)


def test_more_threads_give_the_same_vectors_in_the_same_order(local_embedder):
    texts = [f"Step {n}. " + "Then wait. " * (n % 7) for n in range(19)]
    threaded = open_embedder(Settings(embedder_threads=2), DEFAULT)
    assert np.allclose(threaded.embed(texts), local_embedder.embed(texts), atol=1e-5)


def test_float32_gives_the_vectors_that_the_first_release_stored(float32):
    assert np.allclose(float32.embed(TEXTS)[:, :5], FIRST_COMPONENTS_IN_0_1_0, atol=2e-4)


def test_the_default_is_int8_and_close_to_float32(local_embedder, float32):
    cosines = (local_embedder.embed(TEXTS) * float32.embed(TEXTS)).sum(axis=1)
    assert ((cosines > 0.97) & (cosines < 0.9999)).all()


def test_the_int8_weights_cannot_overflow_on_a_cpu_without_vnni(local_embedder):
    """There, two products of a weight and an unsigned byte are summed in 16 bits."""
    graph = onnx.load(local_embedder.folder / "onnx/model_quantized.onnx").graph
    multiplied = {node.input[1] for node in graph.node if node.op_type == "MatMulInteger"}
    weights = [onnx.numpy_helper.to_array(each) for each in graph.initializer if each.name in multiplied]
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in weights) < 2**15


def test_vectors_of_both_precisions_are_searched_together(engine, local_embedder, float32):
    engine.runtime.embedder = float32
    write_all(engine, ["Renew the certificate"])
    engine.runtime.embedder = local_embedder
    write_all(engine, ["Round the totals"])
    assert found(engine, "TLS expiry")[0] == "Renew the certificate"
    assert found(engine, "decimal sums")[0] == "Round the totals"
    assert scalar(engine, "SELECT count(DISTINCT space) FROM vectors") == 1


def test_float32_weights_that_are_here_serve_until_int8_is_fetched(local_embedder, float32, tmp_path):
    (tmp_path / float32.folder.name).symlink_to(float32.folder)
    before, after = (open_embedder(Settings(models_dir=tmp_path), DEFAULT) for _ in range(2))
    assert np.array_equal(before.embed(TEXTS), float32.embed(TEXTS))
    assert len(list(tmp_path.iterdir())) == 1
    after.fetch()
    assert np.array_equal(after.embed(TEXTS), local_embedder.embed(TEXTS))
    assert not list(after.folder.glob("onnx/model.onnx"))


def test_a_folder_is_known_by_its_weights(either, tmp_path):
    (tmp_path / "moved").symlink_to(either.folder)
    here, there = (open_embedder(Settings(), str(folder)) for folder in (either.folder, tmp_path / "moved"))
    assert here.identity == there.identity
    assert np.allclose(there.embed(TEXTS), either.embed(TEXTS))


def test_a_model_that_asks_for_it_is_pooled_by_its_first_token(float32, tmp_path):
    for each in float32.folder.iterdir():
        (tmp_path / each.name).symlink_to(each)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    cosines = (open_embedder(Settings(), str(tmp_path)).embed(TEXTS) * float32.embed(TEXTS)).sum(axis=1)
    assert (cosines < 0.9).all()


def test_in_a_cluster_a_missing_model_is_not_downloaded(monkeypatch, tmp_path):
    monkeypatch.setenv("KUBELORE_MODELS_DIR", str(tmp_path / "models"))
    with pytest.raises(Unavailable, match="kubelore models fetch"):
        open_embedder(Settings(install_namespace="kubelore")).embed(["text"])
    assert not (tmp_path / "models").exists()
