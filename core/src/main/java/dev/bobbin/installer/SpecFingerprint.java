package dev.bobbin.installer;

import dev.bobbin.config.FileUris;
import dev.bobbin.io.RelativePaths;
import dev.bobbin.source.FileTree;
import dev.bobbin.source.FileTreeEntry;
import dev.bobbin.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** Computes a cache key from the text of a specification and the local files that it references. */
final class SpecFingerprint {
  // -r base.txt, --constraint=pins.txt; also as an item of the pip list in an environment.yml.
  private static final Pattern INCLUDE =
      Pattern.compile(
          "(?:^|[\\s\"'])(?:-[rc]\\s*|--(?:requirement|constraint)[\\s=]+)(?:file:)?[\"']?([^\"'#]+)");
  // What may precede a path: a YAML item's dash, an option, `name @`, or a TOML key.
  private static final Pattern BEFORE_PATH =
      Pattern.compile(
          "^\\s*(-\\s+)?[\"']?((?<option>-[ef]|--editable|--find-links)[\\s=]*|[\\w.\\[\\],-]+\\s*@\\s*)?[\"']?");
  private static final Pattern TOML_PATH =
      Pattern.compile("(?:path\\s*=\\s*[\"']|@\\s*(?=file:))([^\"']+)");
  private static final Pattern EDITABLE =
      Pattern.compile("(^|[\\s\"'])(-e|--editable)[\\s=]|editable\\s*=\\s*true");
  private static final Pattern BUILD_OUTPUT = Pattern.compile("\\..*|__pycache__|.*\\.egg-info");
  private static final List<String> PROJECT_FILES =
      List.of("pyproject.toml", "setup.py", "setup.cfg");

  private final StringBuilder fingerprint = new StringBuilder();
  private final Set<Path> visitedFiles = new HashSet<>();

  private final Path rootSpecFile;

  private SpecFingerprint(Path rootSpecFile) {
    this.rootSpecFile = rootSpecFile;
  }

  /**
   * The result does not depend on the path of {@code file}, unless it references local directories.
   */
  static String computeFingerprint(Path file, List<String> lines) throws IOException {
    SpecFingerprint specFingerprint = new SpecFingerprint(file);
    specFingerprint.addSpecFile(file, lines);
    return specFingerprint.fingerprint.toString();
  }

  /** Returns the SHA-256 of {@code file}, or an empty string if it is not a regular file. */
  static String hashFile(Path file) throws IOException {
    return Files.isRegularFile(file) ? new DigestUtils("SHA-256").digestAsHex(file) : "";
  }

  private void addSpecFile(Path file, List<String> lines) throws IOException {
    visitedFiles.add(file);
    for (String rawLine : lines) {
      String line = rawLine.replaceFirst("(^|\\s)#.*", "").stripTrailing();
      // `conda env export` ends with the prefix that it was exported from.
      if (line.isBlank() || line.startsWith("prefix:")) {
        continue;
      }
      fingerprint.append(line).append('\n');
      Matcher include = INCLUDE.matcher(line);
      if (include.find()) {
        Path included = file.resolveSibling(include.group(1).strip()).normalize();
        if (Files.isRegularFile(included) && !visitedFiles.contains(included)) {
          addSpecFile(included, Text.readLines(included));
        }
      } else {
        for (String path : findLocalPaths(file.toString(), line)) {
          // Installers resolve some paths against their working directory, and others against the
          // file.
          for (Path baseFile : new LinkedHashSet<>(List.of(rootSpecFile, file))) {
            addLocalPath(
                baseFile.resolveSibling(decodeFileUri(path)).normalize(),
                EDITABLE.matcher(line).find());
          }
        }
      }
    }
  }

  private static List<String> findLocalPaths(String file, String line) {
    if (file.matches(".*\\.(toml|py)")) {
      return TOML_PATH.matcher(line).results().map(match -> match.group(1)).toList();
    }
    Matcher leadingSyntax = BEFORE_PATH.matcher(line);
    if (!leadingSyntax.find()
        || (file.matches("(?i).*\\.ya?ml") && leadingSyntax.group(1) == null)) {
      return List.of();
    }
    // Strip extras, environment markers, hashes and a closing quote.
    String path =
        line.substring(leadingSyntax.end())
            .replaceFirst("([\\[;#\"']|\\s+--|\\s+\\\\$).*", "")
            .strip();
    boolean isLocal =
        leadingSyntax.group("option") != null
            || path.matches("\\..*|.*/.*|.*\\.(whl|zip|tar\\.gz)");
    return isLocal && !path.matches("(?!file:)[\\w+]+://.*") ? List.of(path) : List.of();
  }

  private static String decodeFileUri(String path) {
    return path.startsWith("file:")
        ? FileUris.decodePath(path.replaceFirst("file:(//)?", "file:"))
        : path;
  }

  private void addLocalPath(Path path, boolean editable) throws IOException {
    if (!Files.isDirectory(path)) {
      fingerprint.append(hashFile(path));
    } else if (editable) {
      // An editable project's source is packed on every run, so only a change in its dependencies
      // requires a rebuild.
      fingerprint.append(path);
      for (String name : PROJECT_FILES) {
        fingerprint.append(hashFile(path.resolve(name)));
      }
    } else if (path.getParent() != null) {
      FileTree tree = new FileTree();
      tree.add(
          "",
          path,
          (name, source, stat) ->
              !name.equals("build")
                  && !BUILD_OUTPUT.matcher(RelativePaths.getFileName(name)).matches());
      for (FileTreeEntry entry : tree.getEntries().values()) {
        if (entry instanceof FileTreeEntry.File file) {
          fingerprint.append(file.path()).append(file.stat().computeHash());
        }
      }
    }
  }
}
