"""Statically analyzes a job's source for the preflight checks. It never executes the source.

Reads JSON from stdin: "script"; "roots", the directories that the job's modules are imported from;
and "pyspark", the path of pyspark.zip. Prints JSON; see PythonLintResult.java.
"""

from __future__ import annotations

import sys

sys.path[:] = [directory for directory in sys.path if directory]

import ast  # noqa: E402
import importlib.util  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402
import re  # noqa: E402
import warnings  # noqa: E402
import zipimport  # noqa: E402
from typing import Iterator  # noqa: E402

# Certainty that a statement runs, and that an exception in it would fail the job.
GUARDED, POSSIBLE, CERTAIN = range(3)
# Code that may make modules importable in a way that static analysis cannot follow.
PATH_CHANGE_PATTERN = re.compile(
    rb"sys\.(path|modules)|meta_path|addsitedir|add(PyFile|File|Archive|Artifact)|pyFiles|findspark"
    rb"|install_pypi|pip\.main|subprocess|os\.(system|exec)|extractall|unpack_archive"
    rb"|import sys as|from sys import|(import|from) pip\b|\.install\w*\(|popen"
    rb"|import_module|__import__|runpy|\bexec\("
)
READER_METHODS = ("csv", "text", "json", "parquet", "orc", "load", "textFile")
TRACKED_CALLS = re.compile(
    "pandas_udf|(map|apply)In(Pandas|Arrow)|toPandas|enableHiveSupport|getOrCreate|SparkConf"
)
FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef)


def get_literal(node: ast.AST | None) -> str | None:
    try:
        value = ast.literal_eval(node) if isinstance(node, ast.expr) else None
    except (ValueError, TypeError, RecursionError):
        return None
    return str(value) if isinstance(value, (str, int)) else None


def get_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def is_main_guard(test: ast.expr) -> bool:
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and {
            get_name(operand) or get_literal(operand) for operand in (test.left, *test.comparators)
        }
        == {"__name__", "__main__"}
    )


def may_exit_early(statement: ast.stmt, exit_functions: set[str]) -> bool:
    """Whether `statement` may return or exit successfully, skipping the statements after it."""
    return not isinstance(statement, (*FUNCTION_NODES, ast.ClassDef)) and any(
        isinstance(node, ast.Return) or may_exit_successfully(node, exit_functions)
        for node in ast.walk(statement)
    )


def may_exit_successfully(node: ast.AST, exit_functions: set[str]) -> bool:
    """Whether `node` may exit successfully. `exit_functions` names the functions that may."""
    if isinstance(node, ast.Raise):
        return node.exc is not None and get_name(node.exc) == "SystemExit"
    return isinstance(node, ast.Call) and (
        get_name(node.func) in exit_functions
        or (
            get_name(node.func) in ("exit", "quit", "_exit", "SystemExit", "execv", "execvp")
            and (not node.args or get_literal(node.args[0]) in (None, "0") or len(node.args) > 1)
        )
    )


class ModuleVisitor:
    """Records the usages in one source file, each with its certainty."""

    def __init__(
        self, analyzer: JobAnalyzer, file: str, root: str, tree: ast.Module, is_script: bool
    ) -> None:
        self.analyzer = analyzer
        self.file = file
        self.package = os.path.relpath(file, root).split(os.sep)[:-1]
        self.is_script = is_script
        definitions = [node for node in ast.walk(tree) if isinstance(node, FUNCTION_NODES)]
        names = [node.name for node in definitions]
        # The set is shared: an imported module's functions are added before a call is visited.
        analyzer.exit_functions.update(
            node.name
            for node in definitions
            if any(
                may_exit_successfully(child, analyzer.exit_functions) for child in ast.walk(node)
            )
        )
        # A call certainly runs the body only of an undecorated, uniquely named non-generator.
        self.functions = {
            node.name: node
            for node in tree.body
            if isinstance(node, ast.FunctionDef)
            and not node.decorator_list
            and names.count(node.name) == 1
            and not any(isinstance(part, (ast.Yield, ast.YieldFrom)) for part in ast.walk(node))
        }

    def visit_block(self, statements: list[ast.stmt], certainty: int) -> None:
        for statement in statements:
            self.visit(statement, certainty)
            if certainty == CERTAIN and may_exit_early(statement, self.analyzer.exit_functions):
                certainty = POSSIBLE

    def visit(self, node: ast.AST, certainty: int) -> None:
        for kind, name, value in self.find_usages(node):
            self.analyzer.record_usage(kind, name, value, self.file, node, certainty)
            if kind == "import":
                self.analyzer.follow_import(name, certainty)
        if isinstance(node, ast.If) and is_main_guard(node.test):
            self.visit_block(node.body if self.is_script else node.orelse, certainty)
        elif isinstance(node, (ast.If, ast.IfExp)) or getattr(node, "handlers", None):
            self.visit_children(node, GUARDED)
        elif isinstance(node, ast.With):
            # Any other context manager may suppress an exception.
            propagates_exceptions = "Spark" in ast.dump(node.items[0]) and len(node.items) == 1
            self.visit(node.items[0], certainty)
            self.visit_block(node.body, certainty if propagates_exceptions else GUARDED)
        elif isinstance(node, ast.Try):
            self.visit_block(node.body + node.finalbody, certainty)
        elif hasattr(node, "body") or hasattr(node, "cases") or hasattr(node, "generators"):
            self.visit_children(node, min(certainty, POSSIBLE))
        else:
            self.visit_children(
                node, min(certainty, POSSIBLE) if isinstance(node, ast.BoolOp) else certainty
            )
        if certainty == CERTAIN and isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            callee = self.functions.pop(node.func.id, None)
            if callee:
                self.visit_block(callee.body, CERTAIN)

    def visit_children(self, node: ast.AST, certainty: int) -> None:
        for child in ast.iter_child_nodes(node):
            self.visit(child, certainty)

    def find_usages(self, node: ast.AST) -> Iterator[tuple[str, str, str]]:
        if isinstance(node, ast.Import):
            yield from (("import", alias.name, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(self.package):
            parts = self.package[: len(self.package) - node.level + 1] if node.level else []
            base = ".".join(parts + ([node.module] if node.module else []))
            yield from (("import", f"{base}.{alias.name}", "") for alias in node.names)
        elif isinstance(node, ast.Subscript) and get_name(node.value) == "environ":
            # Python 3.8 and older wrap the subscript in ast.Index.
            variable = get_literal(node.slice) or get_literal(getattr(node.slice, "value", None))
            if variable:
                yield "variable" if isinstance(node.ctx, ast.Load) else "assigned", variable, ""
        elif isinstance(node, ast.Call):
            yield from find_call_usages(node)


def find_call_usages(call: ast.Call) -> Iterator[tuple[str, str, str]]:
    name = get_name(call.func)
    receiver = getattr(call.func, "value", call.func)
    first, second = ([get_literal(argument) for argument in call.args[:2]] + [None, None])[:2]
    keyword_values = {keyword.arg: get_literal(keyword.value) for keyword in call.keywords}
    is_spark_master_call = name == "master" and any(
        get_name(part).lower().endswith(("builder", "conf")) for part in ast.walk(call.func)
    )
    if TRACKED_CALLS.fullmatch(name):
        yield "call", name, ""
    elif is_spark_master_call or name in ("setMaster", "SparkContext"):
        if "conf" not in keyword_values or call.args or "master" in keyword_values:
            yield "setting", "spark.master", first or keyword_values.get("master") or ""
        if name == "SparkContext":
            # Like getOrCreate, it starts a session, and the first session's master applies.
            yield "call", "getOrCreate", ""
    elif name == "master" and call.args:
        yield "setting", "spark.master", ""
    elif name in ("config", "set") and first and first.startswith("spark."):
        yield "setting", first, second or ""
    elif name in ("config", "set", "setAll") and not first and "conf" not in keyword_values:
        # The key is not a literal, so it may be spark.master.
        yield "setting", "spark.master", ""
    elif first and (name == "getenv" or (name == "get" and get_name(receiver) == "environ")):
        yield "variable", first, ""
    elif first and name == "open" and isinstance(call.func, ast.Name):
        if not set(second or keyword_values.get("mode") or "") & set("wax"):
            yield "open", first, ""
    elif first and name == "format" and isinstance(receiver, (ast.Attribute, ast.Call)):
        yield "format", first, ""
    elif (
        first and name in READER_METHODS and (name == "textFile" or "'read'" in ast.dump(call.func))
    ):
        yield "read", first, ""
    for url in (first, second, keyword_values.get("url")):
        if url and url.startswith("jdbc:") and url.count(":") > 1:
            yield "format", "jdbc:" + url.split(":")[1], ""


class JobAnalyzer:
    def __init__(self, roots: list[str]) -> None:
        self.roots = roots
        self.usages: dict[tuple[object, ...], dict[str, object]] = {}
        self.certainty_by_file: dict[str, int] = {}
        self.changes_path = False
        self.exit_functions: set[str] = set()

    def record_usage(
        self, kind: str, name: str, value: str, file: str, node: object, certainty: int
    ) -> None:
        # In a multi-line call chain, use the line of this call's method name.
        line = getattr(getattr(node, "func", None), "end_lineno", 0) or getattr(node, "lineno", 0)
        key = (kind, name, value, file, line)
        if certainty == CERTAIN or key not in self.usages:
            usage = {"kind": kind, "name": name, "value": value, "file": file, "line": line or 0}
            self.usages[key] = {
                **usage,
                "certain": certainty == CERTAIN,
                "guarded": certainty == GUARDED,
            }

    def analyze_file(self, file: str, root: str, certainty: int, is_script: bool = False) -> None:
        if self.certainty_by_file.get(file, -1) >= certainty:
            return
        self.certainty_by_file[file] = certainty
        with open(file, "rb") as source:
            text = source.read()
        self.changes_path |= bool(PATH_CHANGE_PATTERN.search(text))
        try:
            tree = ast.parse(text, file)
            compile(tree, file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            self.record_usage(
                "syntax", getattr(error, "msg", str(error)), "", file, error, certainty
            )
            return
        ModuleVisitor(self, file, root, tree, is_script).visit_block(tree.body, certainty)

    def follow_import(self, name: str, certainty: int) -> None:
        parts = name.split(".")
        for path in [] if parts[0] in sys.modules else self.roots:
            root = path
            found = False
            for depth, part in enumerate(parts, 1):
                path = os.path.join(path, part)
                package = os.path.join(path, "__init__.py")
                file = package if os.path.isfile(package) else path + ".py"
                if os.path.isfile(file):
                    found = True
                    self.analyze_file(file, root, certainty)
                    if file != package:
                        break
                # An installed package takes precedence over a directory with no __init__.py, and a
                # name that a package defines takes precedence over its submodule of that name.
                if depth < len(parts) and (file != package or file_contains(package, parts[depth])):
                    certainty = min(certainty, POSSIBLE)
            if found:
                return

    def has_module(self, name: str) -> bool:
        return any(
            entry.split(".")[0] == name for root in self.roots for entry in os.listdir(root)
        ) or (name in sys.modules or importlib.util.find_spec(name) is not None)


def file_contains(file: str, text: str) -> bool:
    with open(file, "rb") as source:
        return text.encode() in source.read()


def list_modules(directory: str) -> list[str]:
    names = os.listdir(directory) if os.access(directory, os.R_OK) else []
    return [name for name in names if name.endswith((".py", ".so")) or name.isidentifier()]


def get_version(package: str) -> str:
    """Returns "" if `package` is not installed, and "?" if its version is unknown."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        return ""
    site_directory = os.path.dirname(os.path.dirname(spec.origin or "/"))
    versions = [
        entry.rsplit(".", 1)[0].split("-")[1]
        for entry in os.listdir(site_directory)
        if entry.startswith(package + "-") and entry.endswith("-info")
    ]
    return versions[0] if len(versions) == 1 else "?"


def read_minimum_versions(archive: str) -> dict[str, str]:
    """Parses PySpark's requirements from lines such as `minimum_pandas_version = "2.2.0"`."""
    source = zipimport.zipimporter(archive).get_data("pyspark/sql/pandas/utils.py").decode()
    lines = [line.split() for line in source.splitlines() if "_version = " in line]
    return {
        tokens[0].split("_")[1]: tokens[2].strip('"')
        for tokens in lines
        if tokens[0].startswith("minimum_")
    }


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    request = json.load(sys.stdin)
    analyzer = JobAnalyzer(request["roots"])
    analyzer.analyze_file(request["script"], request["roots"][0], CERTAIN, is_script=True)
    imported = {str(key[1]).split(".")[0] for key in analyzer.usages if key[0] == "import"}
    missing = [name for name in imported - {"pyspark", "py4j", ""} if not analyzer.has_module(name)]
    directories = [
        directory for directory in analyzer.roots + sys.path if missing and os.path.isdir(directory)
    ]
    response = {
        "python": ".".join(map(str, sys.version_info[:2])),
        "uses": list(analyzer.usages.values()),
        "missing": missing,
        "importable": list(
            {name.split(".")[0] for directory in directories for name in list_modules(directory)}
        ),
        "changesPath": analyzer.changes_path,
        "versions": {name: get_version(name) for name in ("pandas", "pyarrow", "numpy")},
        "minimums": read_minimum_versions(request["pyspark"]) if request["pyspark"] else {},
    }
    print("\n" + json.dumps(response))


main()
