"""Regions' names, centres and networks: from tables, and from the atlases that fmridx knows."""

import shutil

import numpy as np
import pytest
from nibabel.affines import apply_affine

from fmridx.cohort.tables import read_cells
from fmridx.sources.atlases import SCHAEFER, SCHAEFER_SIZES
from fmridx.sources.known_regions import regions_path
from fmridx.sources.reading.images import read_volume
from fmridx.sources.reading.regions import read_regions_table
from tests.inputs.studies import bold_rows, build, build_all, listed, problems, series_rows, write_sheet
from tests.inputs.synthetic import series, table

EIGHT = list("ABCDEFGH")


def known(atlas):
    return read_regions_table(regions_path(atlas))


def headed(folder, header, regions=None, first=0, **cohort):
    rows = series_rows(folder, 4, first=first)
    for i, row in enumerate(rows, first):
        (folder / row["timeseries"]).write_text(table(header, series(i, 12, regions or len(header))))
    return write_sheet(folder, rows, **cohort)


@pytest.mark.parametrize("beside", [False, True])
@pytest.mark.parametrize(
    "header, rows, cause",
    [
        (["name"], [[name] for name in ["Background", *EIGHT]], None),
        (["index", "name"], list(enumerate(["???", *EIGHT])), None),
        (["index", "name"], list(enumerate(["Luft", *EIGHT])), None),
        (["index", "label"], list(enumerate(EIGHT, 1))[::-1], None),
        (["index", "label", "name"], [(i - 1, i, name) for i, name in enumerate(EIGHT, 1)], None),
        (["index", "label", "name"], [(i, f"x{i}", name) for i, name in enumerate(EIGHT, 1)], None),
        (["index", "name"], list(enumerate(EIGHT)), "counts from 0"),
        (["name"], [[name] for name in ["Luft", *EIGHT]], "9 regions"),
        (["name"], [[name] for name in EIGHT[1:]], "7 regions"),
        (["index", "name"], list(enumerate(["Background", *EIGHT], 1)), "background is not a region"),
        (["index", "name"], [(min(i, 7), name) for i, name in enumerate(EIGHT, 1)], "repeated"),
    ],
)
def test_an_images_names_are_never_off_by_one(tmp_path, header, rows, cause, beside):
    path = tmp_path / ("atlas.tsv" if beside else "names.tsv")
    path.write_text(table(header, rows))
    cohort = write_sheet(tmp_path, bold_rows(tmp_path, 2, length=10), atlas=str(tmp_path / "atlas.nii.gz"))
    cohort |= {} if beside else {"regions": str(path)}
    if cause:
        assert cause in problems(tmp_path, cohort)[0]
    else:
        regions = listed(tmp_path, cohort, need_regions=True).regions
        assert [(region.label, region.name) for region in regions] == list(enumerate(EIGHT, 1))


def test_a_series_table_may_have_a_background_repeated_names_and_networks(tmp_path):
    rows = [(0, "Background", ""), (11, "A", "Vis"), (12, "B", "n/a"), (21, "B", "Default")]
    (tmp_path / "names.tsv").write_text(table(["index", "name", "Network"], rows))
    built = build(
        tmp_path, headed(tmp_path, ["#21", "#11", "#12"], regions=None) | {"regions": f"{tmp_path}/names.tsv"}
    )
    np.testing.assert_array_equal(built.series()[0], series(0, 12, 3)[:, [1, 2, 0]])
    assert list(built.regions["network"]) == ["Vis", "", "Default"]
    assert list(built.regions["name"]) == ["A", "B (12)", "B (21)"]
    assert list(read_cells(built.results / "cohorts/mine/regions.tsv")["name"]) == ["A", "B", "B"]
    (tmp_path / "names.tsv").write_text(table(["index", "name"], enumerate("ABC")))
    cohort = headed(tmp_path, ["1", "2", "3"]) | {"regions": f"{tmp_path}/names.tsv"}
    assert "count from 0" in problems(tmp_path, cohort)[0]


@pytest.mark.parametrize("header", [["#7101", "#2002", "#9170"], ["thalamus_l", "Precentral_R", "Vermis_10"]])
def test_aal_knows_its_labels_and_names(tmp_path, header):
    regions = build(tmp_path, headed(tmp_path, header)).regions
    assert list(regions["name"].str.lower()) == ["thalamus_l", "precentral_r", "vermis_10"]
    assert list(regions["network"]) == ["Subcortical", "SomMot", "Cerebellum"]
    published = [[-11, -18, 8], [41, -8, 52], [0, -46, -32]]  # rounded centroids, as widely tabulated
    np.testing.assert_allclose(regions[["x", "y", "z"]], published, atol=4)


@pytest.mark.parametrize("atlas, count", [("AAL", 116), ("schaefer_200", 200)])
def test_an_atlas_names_unheaded_series(tmp_path, atlas, count):
    built = build(tmp_path, headed(tmp_path, None, count) | {"regions": atlas})
    assert built.regions.notna().all(axis=None) and built.regions["network"].all() and len(built.regions) == count
    assert f"the cohort's {count}" in problems(tmp_path, headed(tmp_path, None, 90) | {"regions": atlas})[0]


def test_schaefers_names_give_networks_and_a_whole_atlas_gives_centres(tmp_path):
    names = [region.name for region in known("schaefer200")]
    regions = build(tmp_path, headed(tmp_path, [name[10:] for name in names[::-1]] + ["LH-Pu"])).regions
    assert regions.loc[199, ["name", "x", "y", "z", "network"]].tolist() == ["LH_Vis_1", -24, -54, -10, "Vis"]
    assert regions.loc[200, "network"] == "" and regions["x"].notna().sum() == 200
    part = build(tmp_path, headed(tmp_path, [*names[:99], "17Networks_RH_DefaultA_IPL_1"])).regions
    assert part["x"].isna().all() and list(part["network"][[0, 99]]) == ["Vis", "DefaultA"]
    counted = build(tmp_path, headed(tmp_path, [f"#{i}" for i in range(1, 201)])).regions  # Craddock's has these too
    assert counted["x"].isna().all() and not counted["network"].any()


def test_cohorts_that_name_one_atlas_differently_pool(tmp_path):
    (tmp_path / "own.tsv").write_text(table(["label", "name"], [(2001, "M1 left"), (2002, "M1 right"), (2101, "SFG")]))
    cohorts = {
        "a": headed(tmp_path / "a", ["2001", "2002", "2101"]) | {"regions": f"{tmp_path}/own.tsv"},
        "b": headed(tmp_path / "b", ["2101", "2002", "2001"], first=4),
    }
    built = build_all(tmp_path, cohorts | {"both": {"source": "pooled", "cohorts": ["a", "b"]}})
    np.testing.assert_array_equal(built.series()[4], series(4, 12, 3)[:, ::-1])
    assert list(built.regions["network"]) == ["SomMot", "SomMot", "Default"]


def test_renaming_a_region_changes_no_step(tmp_path):
    cohort = headed(tmp_path, ["11", "12", "21"]) | {"regions": f"{tmp_path}/names.tsv"}
    manifests = []
    for names in ("ABC", "AXC"):
        (tmp_path / "names.tsv").write_text(table(["label", "name"], zip([11, 12, 21], names, strict=True)))
        manifests.append(build(tmp_path, cohort).summary)
    assert manifests[0] == manifests[1]


@pytest.mark.parametrize("size", SCHAEFER_SIZES)
def test_each_schaefer_table_agrees_with_the_real_image(real_data, size):
    stem = real_data / "atlases" / "Schaefer2018_400Parcels_7Networks_order"
    names = [line.split()[1] for line in stem.with_suffix(".txt").read_text().splitlines()]
    parcels, grid = read_volume(f"{stem}_FSLMNI152_2mm.nii.gz")
    regions = known(f"schaefer{size}")
    assert [region.label for region in regions] == list(range(1, size + 1))
    assert all((region.centre[0] <= 0) == ("_LH_" in region.name) for region in regions)
    voxels = apply_affine(np.linalg.inv(grid.affine), [region.centre for region in regions]).round().astype(int)
    there = parcels[tuple(voxels.T)].astype(int)
    agree = [f"_{region.network}_" in names[i - 1] for region, i in zip(regions, there, strict=True) if i]
    assert len(agree) > 0.85 * size and np.mean(agree) > 0.8


def test_schaefer_is_an_atlas_for_scans(tmp_path, real_data):
    (tmp_path / SCHAEFER).mkdir(parents=True)
    for path in (real_data / "atlases").glob("Schaefer2018_100Parcels*"):
        shutil.copy(path, tmp_path / SCHAEFER)
    listing = listed(tmp_path, write_sheet(tmp_path, bold_rows(tmp_path, 2), atlas="schaefer100"), need_regions=True)
    assert listing.regions == known("schaefer100")


@pytest.mark.parametrize(
    "atlas, spell",
    [
        ("schaefer100", lambda region: region.name.removeprefix("7Networks_")),
        ("schaefer100", lambda region: f"X{region.name}"),
        ("schaefer100", lambda region: f"b'{region.name}'"),
        ("aal", lambda region: region.name.replace("_", ".")),
    ],
)
def test_names_that_a_tool_respelled_are_still_matched_by_name(tmp_path, atlas, spell):
    header = list(map(spell, known(atlas)))[::-1]
    built = build(tmp_path, headed(tmp_path, header) | {"regions": atlas})
    np.testing.assert_array_equal(built.series()[0], series(0, 12, len(header))[:, ::-1])
    assert build(tmp_path, headed(tmp_path, header)).regions["x"].iloc[-1] == known(atlas)[0].centre[0]


def test_a_table_names_by_position_only_if_nothing_gainsays_it(tmp_path):
    seventeen = headed(tmp_path, [f"17Networks_LH_DefaultA_PFC_{i}" for i in range(100)])
    assert "other regions" in problems(tmp_path, seventeen | {"regions": "schaefer100"})[0]
    (tmp_path / "own.tsv").write_text("name\nPrecentral_L\nPrecentral_R\nSFG\n")
    own = {"regions": f"{tmp_path}/own.tsv"}
    assert "other regions" in problems(tmp_path, headed(tmp_path, ["2002", "2001", "2101"]) | own)[0]
    assert build(tmp_path, headed(tmp_path, ["2001", "2002", "2101"]) | own).regions["name"][2] == "SFG"


@pytest.mark.parametrize("header", [None, [f"#{i}" for i in range(1, 101)]])
@pytest.mark.parametrize("folder", ["Schaefer2018_100Parcels_7Networks", "Schaefer2018_100Parcels_17Networks", "ica"])
def test_numbered_columns_are_schaefers_only_if_the_files_say_so(tmp_path, header, folder):
    built = build(tmp_path, headed(tmp_path / folder, header, 100))
    named = "_7Networks" in folder
    assert (list(built.regions["name"]) == [region.name for region in known("schaefer100")]) == named
    assert ("`regions: schaefer100`" in built.notes) != named
