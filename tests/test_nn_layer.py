import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sktexture import ROI
from sktexture.descriptors import SoftHistogram
from sktexture.maps import TextureMap
from tests.support import needs, texture

torch = needs("torch")

from torch.testing import assert_close  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from sktexture.nn import HistogramHead, HistogramLayer, _functional  # noqa: E402
from tests.reference.histogram_layer import recipe  # noqa: E402


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture(params=["cpu", "accelerator"])
def path(request, monkeypatch):
    """Run a test on the CPU's path, and again on the one that other devices take."""
    if request.param == "accelerator":
        monkeypatch.setattr(_functional, "by_spans", _functional.by_groups)
    return request.param


def uneven_layer(*arguments, **options):
    layer = HistogramLayer(*arguments, dtype=torch.float64, **options)
    with torch.no_grad():
        layer.centers += 0.05 * torch.randn_like(layer.centers)
        layer.widths *= 0.5 + torch.rand_like(layer.widths)
    return layer


def value_and_gradients(function, x, layer):
    x = x.detach().requires_grad_()
    output = function(x)
    upstream = torch.arange(output.numel(), device=x.device).reshape(output.shape).cos()
    inputs = x, layer.centers, layer.widths
    return output, *torch.autograd.grad(output, inputs, upstream.to(output))


@pytest.mark.parametrize(("ndim", "longest"), [(1, 1500), (2, 45), (3, 13)])
def test_matches_the_papers_recipe(rng, path, ndim, longest):
    for trial in range(24):
        shape = rng.integers(1, longest, ndim)
        size = shape if trial < 2 else rng.integers(1, shape.clip(max=9) + 1)
        padding = rng.integers(0, size // 2 + 1) * (trial % 2)
        stride = rng.integers(1, rng.choice([2, 7]), ndim)
        windows = size.tolist(), stride.tolist(), padding.tolist()
        options = {
            "normalize_bins": rng.random() < 0.5,
            "normalize_count": rng.random() < 0.5,
        }
        layer = uneven_layer(2, rng.integers(1, 11), *windows, **options)
        x = torch.rand(2, 2, *shape, dtype=torch.float64)

        def expected(x, layer=layer, windows=windows, options=options):
            return recipe(x, layer.centers, layer.widths, *windows, **options)

        assert_close(
            value_and_gradients(layer, x, layer),
            value_and_gradients(expected, x, layer),
        )


@pytest.mark.parametrize("normalize_bins", [True, False])
def test_gradcheck(path, normalize_bins):
    layer = uneven_layer(2, 3, 3, 2, 1, normalize_bins=normalize_bins)
    x = torch.rand(1, 2, 3, 4, dtype=torch.float64, requires_grad=True)

    def run(x, centers, widths):
        bins = {"centers": centers, "widths": widths}
        return torch.func.functional_call(layer, bins, x)

    inputs = x, layer.centers, layer.widths
    assert torch.autograd.gradcheck(run, inputs)
    assert torch.autograd.gradgradcheck(run, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(layer.requires_grad_(False), x, fast_mode=True)


def test_a_layer_used_twice_has_one_gradient_with_or_without_its_graph():
    layer, x = uneven_layer(1, 3, 2), torch.rand(2, 1, 6)
    loss = layer(layer(x)[:, :1]).square().sum()
    kept = torch.autograd.grad(loss, layer.centers, create_graph=True)
    assert_close(kept, torch.autograd.grad(loss, layer.centers))


def test_agrees_with_the_descriptor(rng, path):
    images = np.stack([texture(rng, (2, 12, 16)) for _ in range(8)])
    rois = [ROI(image, channel_axis=0) for image in images]
    descriptor = SoftHistogram(5, grid=2, max_iter=5).fit(rois, np.arange(8) % 2)
    layer = HistogramLayer(2, 5, (6, 8), (6, 8), dtype=torch.float64)
    learned = {"centers": descriptor.centers_, "widths": descriptor.widths_}
    layer.load_state_dict({name: torch.tensor(one) for name, one in learned.items()})
    output = layer(torch.from_numpy(images)).detach().reshape(8, 2, 5, 4)
    assert_allclose(output.transpose(2, 3).flatten(1), descriptor.transform(rois), 1e-9)


def test_agrees_with_a_texture_map_of_the_descriptor(rng):
    image = texture(rng, (14, 17))
    mapper = TextureMap(SoftHistogram(4, (0, 255)), window=5).fit([image])
    layer = HistogramLayer(1, 4, 5, 1, 2, value_range=(0, 255), dtype=torch.float64)
    expected = layer(torch.from_numpy(image)[None, None])[0].detach().permute(1, 2, 0)
    assert_allclose(mapper.transform([image])[0], expected, atol=1e-6)


def test_bins_start_evenly_over_a_range_or_a_batch():
    layer = HistogramLayer(2, 3, value_range=(0, [2, 10]))
    assert layer.centers.tolist() == [[0, 1, 2], [0, 5, 10]]
    assert_allclose(layer.widths.detach()[:, 0], [1.665109, 0.333022], 1e-5)
    x = torch.tensor([[[10, 250], [7, 7]]], dtype=torch.uint8)
    assert layer.place_bins(x).centers.tolist() == [[10, 130, 250], [7, 7.5, 8]]


def test_any_layout_or_batch_size_works(path):
    layer, x = HistogramLayer(3, 4, 4, 2), torch.rand(2, 3, 10, 12)
    expected = value_and_gradients(layer, x, layer)
    for other in (x.to(memory_format=torch.channels_last), x.mT.contiguous().mT):
        assert_close(value_and_gradients(layer, other, layer), expected)
    assert value_and_gradients(layer, x[:0], layer)[0].shape == (0, 12, 4, 5)
    assert_close(pickle.loads(pickle.dumps(layer))(x), expected[0])


def test_nan_reaches_its_own_windows_alone_and_far_values_count_nowhere(path):
    x = torch.tensor([[[torch.nan, 0.5, 1e6, 1e6, 0.2, 0.3]]])
    output = HistogramLayer(1, 3, 2, 2)(x)[0]
    assert output[:, 0].isnan().all()
    assert_close(output[:, 1:].sum(dim=0), torch.tensor([0.0, 1]), atol=1e-4, rtol=0)


def test_threads_change_nothing(monkeypatch):
    layer, x = HistogramLayer(3, 4, 4, 2), torch.rand(3, 3, 20, 20)
    expected = value_and_gradients(layer, x, layer)
    monkeypatch.setattr(_functional, "_THREAD_RESPONSES", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)
    assert_close(value_and_gradients(layer, x, layer), expected, rtol=0, atol=0)


class LargestTensor(TorchDispatchMode):
    numel = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.numel = max(self.numel, result.numel())
        return result


@pytest.mark.parametrize("shape", [(4, 2, 128, 128), (1, 1, 131072)])
def test_never_holds_every_response(path, shape):
    layer, x = HistogramLayer(shape[1], 16, 16, 16), torch.rand(shape)
    value_and_gradients(layer, x, layer)
    saved = {}

    def save(tensor):
        saved[tensor.data_ptr()] = tensor.numel()
        return tensor

    tracemalloc.start()  # sees what numpy and the kernels allocate
    hooks = torch.autograd.graph.saved_tensors_hooks(save, lambda tensor: tensor)
    with hooks, LargestTensor() as largest:
        value_and_gradients(layer, x, layer)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert largest.numel <= x.numel() * (1 if path == "cpu" else 4)
    assert sum(saved.values()) < 3 * x.numel()
    assert peak < 2 * x.nbytes


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_is_computed_in_single(path, dtype):
    layer, x = HistogramLayer(2, 8, 4, 4), torch.rand(2, 2, 8, 8).to(dtype)
    expected = value_and_gradients(layer, x.float(), layer)
    with torch.autocast("cpu", dtype):
        output, at_x, *at_bins = value_and_gradients(layer, x, layer)
    assert_close((output, at_x.float(), *at_bins), expected, rtol=0.01, atol=1e-5)
    assert at_x.dtype == dtype
    assert layer.to(dtype)(x).dtype == dtype


@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
def test_compiles_as_one_graph(path):
    layer = HistogramLayer(2, 4, 3, 2, 1)
    # This backend traces both passes as the default does, but builds no C++.
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True, dynamic=True)
    x = torch.rand(2, 2, 7, 9)
    assert_close(
        value_and_gradients(compiled, x, layer), value_and_gradients(layer, x, layer)
    )
    torch.compiler.reset()


def test_compiles_for_each_image_size_but_any_batch_size():
    graphs = []

    def keep(graph, _):
        graphs.append(graph)
        return graph

    compiled = torch.compile(HistogramLayer(2, 4, 3, 2), backend=keep, dynamic=True)
    for shape in [(3, 2, 7, 9), (5, 2, 7, 9), (5, 2, 8, 9)]:
        compiled(torch.rand(shape))
    torch.compiler.reset()
    assert len(graphs) == 2


def test_another_device_never_reaches_the_cpu_kernels():
    head = HistogramHead(32, 3, n_bins=4).to("meta")
    head(torch.empty(2, 32, 7, 7, device="meta")).sum().backward()
    assert head.histogram.centers.grad.device.type == "meta"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_cuda_agrees_with_the_cpu():
    layer, x = uneven_layer(3, 16, 8, 4, 2), torch.rand(4, 3, 40, 44).double()
    expected = value_and_gradients(layer, x, layer)
    found = value_and_gradients(layer.cuda(), x.cuda(), layer)
    assert_close(found, expected, check_device=False)


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ({"kernel_size": 0}, (1, 2, 5), "kernel_size must be"),
        ({"stride": 1.5}, (1, 2, 5), "stride must be"),
        ({"value_range": (1, 0)}, (1, 2, 5), "value_range must be"),
        ({"value_range": "auto"}, (1, 2, 5), "value_range must be"),
        ({"kernel_size": 6}, (1, 2, 5), "does not fit"),
        ({"kernel_size": 3, "padding": 2}, (1, 2, 5), "at most half"),
        ({"kernel_size": (2, 2)}, (1, 2, 5), "1 spatial axes"),
        ({}, (1, 5, 5, 2), "channels second"),
    ],
)
def test_mistakes_are_named(options, shape, message):
    with pytest.raises(ValueError, match=message):
        HistogramLayer(2, 3, **options)(torch.rand(shape))


@pytest.mark.parametrize("shape", [(7, 7), (8, 5), (1, 2), (9,), (3, 4, 1)])
def test_the_head_is_average_pooling_beside_a_histogram_of_halves(path, shape):
    head, maps = HistogramHead(64, n_bins=4, ndim=len(shape)), torch.rand(5, 64, *shape)
    layer = head.histogram
    reduced = head.reduce(maps)
    responses = recipe(reduced, layer.centers, layer.widths, 1, 1)
    halves = getattr(torch.nn, f"AdaptiveAvgPool{len(shape)}d")(2)(responses)
    averages = head.average_norm(maps.flatten(2).mean(dim=2))
    output = head(maps)
    assert output.shape == (5, head.out_features) == (5, 128)
    assert_close(output, torch.cat([averages, halves.flatten(1)], dim=1))
    output.square().sum().backward()
    assert all(one.grad.abs().sum() > 0 for one in head.parameters())


def test_the_head_takes_few_channels_and_autocast_but_no_pooled_features():
    head = HistogramHead(3, n_classes=5)
    with torch.autocast("cpu"):
        assert head(torch.rand(2, 3, 4, 4)).shape == (2, 5)
    with pytest.raises(ValueError, match="before its own pooling"):
        head(torch.rand(2, 3))
