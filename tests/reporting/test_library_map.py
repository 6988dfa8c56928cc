from conjecture.reporting.library_map import plot_library_map


def test_map_has_one_point_per_theorem_grouped_by_article(tmp_path):
    reservation = "reserve a, b for set; "
    (tmp_path / "1-sets.miz").write_text(f"{reservation}pred a c= b;" + "a c= a; a = a;" * 3)
    (tmp_path / "2-more.miz").write_text(f"{reservation}a = b implies a c= b; a c= b or a <> b;")
    figure = plot_library_map(tmp_path)
    assert [len(points.get_offsets()) for points in figure.axes[0].collections] == [6, 2]
    assert [label.get_text() for label in figure.legends[0].get_texts()] == ["sets", "more"]
