"""An FCS file's markers come out compensated and on an arcsinh scale, once."""

import flowio
import numpy as np
import pytest

from kohonet import read_table
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table

SPILL = np.array([[1, 0.2], [0.05, 1]])
SPILLOVER = "2,FITC-A,PE-A," + ",".join(map(str, SPILL.ravel()))
FLOW = {"Time": "", "FSC-A": "", "FSC-H": "", "FITC-A": "CD3", "PE-A": "CD19"}


@pytest.fixture
def write(tmp_path):
    def write(events, channels, name="t.fcs", **keywords):
        with (tmp_path / name).open("wb") as file:
            markers = list(channels.values())
            flowio.create_fcs(file, events.ravel().tolist(), list(channels), markers, keywords)
        return tmp_path / name

    return write


def flow_events(n_events=300):
    rng = np.random.default_rng(0)
    light = rng.normal(0, 60, (n_events, 2)) + rng.choice([0, 20_000], (n_events, 2))
    return np.column_stack([np.arange(n_events), rng.normal(9e4, 1e4, (n_events, 2)), light])


def ion_counts(n_events=300, n_empty=0):
    rng = np.random.default_rng(0)
    means = np.hstack([rng.choice([0.2, 300], (n_events, 2)), np.full((n_events, n_empty), 0.1)])
    return rng.poisson(means) - rng.random(means.shape)


def test_raw_flow_is_compensated_and_transformed_but_for_scatter(write):
    true = flow_events()
    measured = np.column_stack([true[:, :3], true[:, 3:] @ SPILL])
    path = write(measured, FLOW, spillover=SPILLOVER)
    read = read_table(path)
    assert list(read) == ["Time", "FSC-A", "FSC-H", "CD3", "CD19"]
    np.testing.assert_allclose(read[["CD3", "CD19"]], np.arcsinh(true[:, 3:] / 150), atol=1e-4)
    np.testing.assert_allclose(read["FSC-A"], true[:, 1], rtol=1e-6)
    assert list(open_table(path, ReadOptions()).left_out) == ["Time", "FSC-H"]

    linear = read_table(path, linear=["CD1*"])
    np.testing.assert_allclose(linear["CD19"], true[:, 4], atol=0.01)
    assert linear["CD3"].equals(read["CD3"])


def test_transformed_markers_are_untouched_though_the_spillover_is_still_there(write):
    events = flow_events()
    events[:, 3:] = np.arcsinh(events[:, 3:] / 150)
    np.testing.assert_allclose(read_table(write(events, FLOW, spillover=SPILLOVER)), events, 1e-6)


def test_raw_heights_and_widths_do_not_make_a_transformed_file_raw(write):
    events = flow_events()[:, [3, 3, 3]]
    events[:, 0] = np.arcsinh(events[:, 0] / 150)
    read = read_table(write(events, {"PE-A": "CD4", "PE-H": "", "PE-W": ""}))
    np.testing.assert_allclose(read, events, 1e-6)


def test_what_flowjo_compensated_is_not_compensated_again(write):
    events = flow_events()[:, 1:]
    channels = {"FSC-A": "", "SSC-A": "", "Comp-FITC-A": "CD3", "Comp-PE-A": "CD19"}
    read = read_table(write(events, channels, spillover=SPILLOVER))
    np.testing.assert_allclose(read["CD3"], np.arcsinh(events[:, 2] / 150), atol=1e-5)


@pytest.mark.parametrize(
    ("events", "channels", "keywords", "cofactor"),
    [
        (ion_counts() + 9, ["Nd142Di", "(Er170)Di"], {}, 5),
        (ion_counts() + 9, ["CD3", "CD19"], {"cyt": "DVSSCIENCES-CYTOF-6.7"}, 5),
        (ion_counts(), ["CD3", "CD19"], {}, 5),
        (ion_counts(n_empty=5), [*"abcdefg"], {}, 5),
        (flow_events()[:, 3:], ["CD3", "CD19"], {}, 150),
        (flow_events()[:, 3:] / 30, ["V1-A", "V2-A"], {"p1r": "1000", "p2r": "1000"}, 5),
        (flow_events()[:, 3:], ["B1-A", "B2-A"], {"p1r": "4194304", "p2r": "4194304"}, 3000),
    ],
)
def test_the_cofactor_fits_the_instrument(write, events, channels, keywords, cofactor):
    read = read_table(write(events, dict.fromkeys(channels, ""), **keywords))
    np.testing.assert_allclose(read, np.arcsinh(events / cofactor), atol=1e-5)


def test_annotations_keep_their_values_and_a_marker_names_its_area(write):
    events = np.column_stack([flow_events()[:, [1, 3, 4]], np.arange(300) % 30])
    read = read_table(write(events, {"FSC-A": "", "PE-H": "CD4", "PE-A": "CD4", "label": ""}))
    assert list(read) == ["FSC-A", "CD4 (PE-H)", "CD4", "label"]
    assert read["label"].tolist() == events[:, 3].tolist()


def test_a_file_reads_the_same_in_any_company(write):
    raw = write(ion_counts(), {"CD3": "", "CD19": ""}, "raw.fcs")
    done = write(np.arcsinh(ion_counts() / 5), {"CD3": "", "CD19": ""}, "done.fcs")
    together = read_table([raw, done])["CD3"].to_numpy()
    assert together[:300].tolist() == read_table(raw)["CD3"].tolist()
    np.testing.assert_allclose(together[300:], together[:300], atol=1e-5)


def test_a_cut_file_and_a_singular_matrix_are_refused(write):
    path = write(flow_events(), FLOW, spillover="2,FITC-A,PE-A,1,1,1,1")
    with pytest.raises(ValueError, match="spillover matrix is damaged or has no inverse"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(ValueError, match="FCS file is damaged, cut short"):
        read_table(path)
