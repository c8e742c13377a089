"""A test runs in Chromium. With this mark, it runs in Firefox too."""

import pytest

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
