import pytest

from memshift.spec.code_digest import code_digest


@pytest.mark.parametrize(
    ("name", "before", "after", "same"),
    [
        ("a.c", "int a;\nint b;\n", "/* One\n   two. */\nint a; // Three.\nint b;\n", True),
        ("a.c", "#define A 1\n", "#define A 2\n", False),
        ("a.c", 'char *a = "// x";\n', 'char *a = "// y";\n', False),
        ("a.java", "class A {}\n", "/** It is. */\nclass A {}\n", True),
        ("a.py", "a = 1\n", "# One.\na = 1  # Two.\n", True),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", False),
        ("a.py", 'f(\n    """x"""\n)\n', 'f(\n    """y"""\n)\n', False),
        ("run", "#!/bin/sh\ntrue\n", "#!/bin/sh\n  # One.\n\ntrue\n", True),
        ("run", "#!/bin/sh\ntrue\n", "#!/bin/bash\ntrue\n", False),
        ("a.sh", "echo 'a # b'\n", "echo 'a # c'\n", False),
        ("keys.txt", "# 1\n", "# 2\n", False),
    ],
)
def test_only_comments_are_left_out(tmp_path, name, before, after, same):
    file = tmp_path / name
    file.write_text(before)
    first = code_digest(file)
    file.write_text(after)
    assert (code_digest(file) == first) == same
