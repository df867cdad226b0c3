"""Holds the papers' experiments. A study is a package with `plan.make_plan` and `report.write`, and one line here."""

# What each needs, beyond the packages that training does.
STUDIES = {"gmm-net": ("matplotlib",), "mtl-cnn": ("matplotlib", "sklearn", "pywt", "sktime")}
