package dev.bobbin.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.io.RelativePaths;
import dev.bobbin.layer.PrefixMatcher;
import dev.bobbin.source.FileTree;
import dev.bobbin.source.FileTreeEntry;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The installation that contains the executable and the standard library. Without them, a virtual
 * environment silently uses the node's Python, or fails if the node has none.
 */
final class BaseInterpreter {
  private static final Set<String> SHARED_PREFIXES = Set.of("/", "/usr", "/usr/local");
  // 'prefix': '/home/me/envs/etl',
  private static final Pattern ORIGINAL_PREFIX =
      Pattern.compile("['\"]prefix['\"]: ['\"](/[^'\"]+)['\"]");

  private final InterpreterInfo interpreter;
  private final Path prefix;
  private final String viewPath;

  BaseInterpreter(InterpreterInfo interpreter) throws IOException {
    this.interpreter = interpreter;
    this.prefix = Path.of(interpreter.basePrefix()).toRealPath();
    this.viewPath = interpreter.isVirtual() ? ".base" : "";
  }

  Path getPrefix() {
    return prefix;
  }

  /** Returns the installation's path relative to the view's root. */
  String getViewPath() {
    return viewPath;
  }

  boolean isConda() {
    return CondaMetadata.isCondaPrefix(prefix);
  }

  /** Whether the prefix contains only this installation, unlike {@code /usr}. */
  boolean isDedicated() {
    return !SHARED_PREFIXES.contains(prefix.toString());
  }

  /** The executable's path in the view. */
  String getExecutablePath() {
    return RelativePaths.join(viewPath, "bin/" + getExecutableName());
  }

  String getStandardLibraryPath() throws IOException {
    return toViewPath(Path.of(interpreter.standardLibrary()));
  }

  String toViewPath(Path file) throws IOException {
    // Prefer the unresolved path: a Python built for lib64 searches lib64, even if that is a
    // symlink.
    Path unresolvedPrefix = Path.of(interpreter.basePrefix());
    Path relativePath =
        file.startsWith(unresolvedPrefix)
            ? unresolvedPrefix.relativize(file)
            : prefix.relativize(file.toRealPath());
    return RelativePaths.join(viewPath, relativePath.toString());
  }

  void registerSources(FileTree tree, Map<Path, String> viewPaths) throws IOException {
    if (isDedicated()) {
      Stream.of(prefix, Path.of(interpreter.basePrefix()))
          .forEach(directory -> viewPaths.put(directory, viewPath));
    }
    if (isConda()) {
      tree.registerSource(viewPath, prefix);
      findOriginalPrefix().ifPresent(directory -> viewPaths.put(directory, viewPath));
    } else {
      tree.registerSource(getStandardLibraryPath(), Path.of(interpreter.standardLibrary()));
    }
    if (!interpreter.isVirtual()
        || !Path.of(interpreter.program()).startsWith(Path.of(interpreter.prefix()).toRealPath())) {
      tree.registerSource(getExecutablePath(), Path.of(interpreter.program()));
    }
  }

  void addTo(FileTree tree) throws IOException {
    if (isConda() && !interpreter.isVirtual()) {
      tree.put(new FileTreeEntry.Directory("conda-meta"));
      return;
    }
    List<Path> packageDirectories = new ArrayList<>();
    for (String entry : interpreter.path()) {
      Path directory = Path.of(entry);
      boolean isInVirtualEnvironment =
          interpreter.isVirtual() && directory.startsWith(interpreter.prefix());
      if (!isInVirtualEnvironment
          && directory.startsWith(interpreter.basePrefix())
          && ExternalSourceCollector.isSitePackages(directory)) {
        packageDirectories.add(directory);
      }
    }
    if (isConda()) {
      addCondaInstallation(tree, !packageDirectories.isEmpty());
    } else {
      addNonCondaInstallation(tree, packageDirectories);
    }
    tree.add(getExecutablePath(), Path.of(interpreter.program()), FileTree.Filter.ALL);
    if (interpreter.isVirtual()) {
      tree.put(
          new FileTreeEntry.Generated(
              "pyvenv.cfg", formatVenvConfig(!packageDirectories.isEmpty()).getBytes(UTF_8)));
    } else {
      Stream.of("bin/python", "bin/python3")
          .filter(name -> !name.equals(getExecutablePath()))
          .forEach(name -> tree.put(new FileTreeEntry.Symlink(name, getExecutableName())));
    }
  }

  /**
   * The base may be a full Anaconda installation, of which only Python and its dependencies are
   * needed.
   */
  private void addCondaInstallation(FileTree tree, boolean withPackages) throws IOException {
    Set<String> requiredPaths = new HashSet<>(Set.of(""));
    if (!withPackages) {
      for (String file : CondaMetadata.read(prefix).getInterpreterFiles()) {
        for (String path = file; requiredPaths.add(path); ) {
          path = RelativePaths.getParent(path);
        }
      }
    }
    tree.add(
        viewPath,
        prefix,
        (path, source, stat) -> {
          String relativePath = path.substring(Math.min(path.length(), viewPath.length() + 1));
          // The base is never activated, and its activation scripts may export secrets.
          return (withPackages || requiredPaths.contains(relativePath))
              && !relativePath.equals("etc/conda")
              && EnvironmentContents.isIncluded(relativePath, source, stat);
        });
  }

  private void addNonCondaInstallation(FileTree tree, List<Path> packageDirectories)
      throws IOException {
    String standardLibraryPath = getStandardLibraryPath();
    Pattern excludedPaths =
        Pattern.compile(
            Pattern.quote(standardLibraryPath)
                + "/(test|(site|dist)-packages|config-[^/]*/lib[^/]*)");
    tree.add(
        standardLibraryPath,
        Path.of(interpreter.standardLibrary()),
        (path, source, stat) -> !excludedPaths.matcher(path).matches());
    for (Path directory : packageDirectories) {
      tree.registerSource(toViewPath(directory), directory);
      tree.add(toViewPath(directory), directory, EnvironmentContents::isIncluded);
    }
  }

  private String formatVenvConfig(boolean systemPackages) {
    return """
    home = %s
    include-system-site-packages = %s
    version = %s
    """
        .formatted(
            RelativePaths.join(
                PrefixMatcher.PLACEHOLDER, RelativePaths.getParent(getExecutablePath())),
            systemPackages,
            interpreter.version());
  }

  // The copy that `venv --copies` makes is named `python`, so use the base's versioned name.
  private String getExecutableName() {
    return Path.of(interpreter.standardLibrary()).getFileName().toString();
  }

  /**
   * Returns the prefix that conda installed to, which the files still contain after a move or an
   * extraction.
   */
  private Optional<Path> findOriginalPrefix() throws IOException {
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(
            Path.of(interpreter.standardLibrary()), "_sysconfigdata_*linux-gnu.py")) {
      for (Path file : files) {
        Matcher matcher = ORIGINAL_PREFIX.matcher(Files.readString(file));
        if (matcher.find()) {
          return Optional.of(Path.of(matcher.group(1)));
        }
      }
    }
    return Optional.empty();
  }
}
