package dev.bobbin.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.text.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.ignore.IgnoreNode;

/** The ignore files of one kind, from a file's directory up to the root of its repository. */
final class IgnoreRules {
  private record RuleFile(Path directory, IgnoreNode patterns) {}

  private final List<String> fileNames;
  private final Map<Path, List<RuleFile>> ruleFiles = new HashMap<>();
  private final Map<Path, Boolean> ignoredDirectories = new HashMap<>();

  /**
   * Within one directory, the first of {@code fileNames} that has a matching pattern takes
   * precedence.
   */
  IgnoreRules(String... fileNames) {
    this.fileNames = List.of(fileNames);
  }

  /** Disregards the patterns that match {@code directory} itself or one of its ancestors. */
  void includeDirectory(Path directory) {
    ignoredDirectories.put(directory, false);
  }

  /** As in git, everything in an ignored directory is ignored. */
  boolean isIgnored(Path file, boolean isDirectory) throws IOException {
    Boolean cached = ignoredDirectories.get(file);
    if (cached != null) {
      return cached;
    }
    Path parent = file.getParent();
    boolean ignored =
        parent != null
            && !(isDirectory && isRepositoryRoot(file))
            && (isIgnored(parent, true) || findMatch(file, isDirectory).orElse(false));
    if (isDirectory) {
      ignoredDirectories.put(file, ignored);
    }
    return ignored;
  }

  /** Whether a {@code !} pattern matches {@code file}. */
  boolean isNegated(Path file, boolean isDirectory) throws IOException {
    return !findMatch(file, isDirectory).orElse(true);
  }

  private Optional<Boolean> findMatch(Path file, boolean isDirectory) throws IOException {
    Path parent = file.getParent();
    for (RuleFile rules : parent == null ? List.<RuleFile>of() : getRuleFiles(parent)) {
      Boolean ignored =
          rules.patterns().checkIgnored(rules.directory().relativize(file).toString(), isDirectory);
      if (ignored != null) {
        return Optional.of(ignored);
      }
    }
    return Optional.empty();
  }

  /** Returns the rule files that apply in {@code directory}, nearest first. */
  private List<RuleFile> getRuleFiles(Path directory) throws IOException {
    List<RuleFile> files = ruleFiles.get(directory);
    if (files == null) {
      files = new ArrayList<>();
      for (String name : fileNames) {
        if (Files.isRegularFile(directory.resolve(name))) {
          files.add(new RuleFile(directory, parsePatterns(directory.resolve(name))));
        }
      }
      Path parent = directory.getParent();
      if (parent != null && !isRepositoryRoot(directory)) {
        files.addAll(getRuleFiles(parent));
      }
      ruleFiles.put(directory, files);
    }
    return files;
  }

  private static boolean isRepositoryRoot(Path directory) {
    return Files.exists(directory.resolve(".git"));
  }

  private static IgnoreNode parsePatterns(Path file) throws IOException {
    IgnoreNode node = new IgnoreNode();
    node.parse(new ByteArrayInputStream(String.join("\n", Text.readLines(file)).getBytes(UTF_8)));
    return node;
  }
}
