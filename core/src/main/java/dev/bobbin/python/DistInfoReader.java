package dev.bobbin.python;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.bobbin.io.Json;
import dev.bobbin.io.RelativePaths;
import dev.bobbin.text.Text;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the {@code .dist-info} directories in which pip and uv record what they installed. */
final class DistInfoReader {
  // pandas/io/api.py,sha256=...,1234   or, if the name contains a comma,   "a,b.txt",,
  private static final Pattern RECORD_ROW =
      Pattern.compile("\"(.*)\",[^,]*,[^,]*|(.*),[^,]*,[^,]*");

  private DistInfoReader() {}

  /** Returns the package name, if {@code path} is a RECORD file. */
  static Optional<String> findPackageName(String path) {
    if (!path.endsWith(".dist-info/RECORD")
        || !RelativePaths.getParent(RelativePaths.getParent(path)).endsWith("-packages")) {
      return Optional.empty();
    }
    String name = RelativePaths.getFileName(RelativePaths.getParent(path)).replaceFirst("-.*", "");
    return Optional.of(name.toLowerCase(Locale.ROOT).replace('_', '-'));
  }

  /**
   * Returns the project directory, if {@code distInfoDirectory} belongs to an editable install (PEP
   * 610).
   */
  static Optional<Path> findEditableProject(Path distInfoDirectory) throws IOException {
    Path directUrlFile = distInfoDirectory.resolve("direct_url.json");
    Map<String, Object> json =
        Files.exists(directUrlFile) ? Json.readMap(Files.readString(directUrlFile)) : Map.of();
    return json.get("dir_info") instanceof Map<?, ?> directoryInfo
            && Boolean.TRUE.equals(directoryInfo.get("editable"))
            && json.get("url") instanceof String url
            && url.startsWith("file:///")
        ? Optional.of(Path.of(URI.create(url).getPath()))
        : Optional.empty();
  }

  /** The paths are relative to the parent of the {@code .dist-info} directory. */
  static List<String> readInstalledFiles(Path recordFile) throws IOException {
    List<String> files = new ArrayList<>();
    for (String line : Files.exists(recordFile) ? Text.readLines(recordFile) : List.<String>of()) {
      Matcher row = RECORD_ROW.matcher(line);
      if (row.matches()) {
        files.add(row.group(1) != null ? row.group(1).replace("\"\"", "\"") : row.group(2));
      }
    }
    return files;
  }

  /** Returns the lowest glibc version among the wheel's tags, such as manylinux_2_28_x86_64. */
  static Optional<String> findGlibcRequirement(Path distInfoDirectory) throws IOException {
    Path wheelFile = distInfoDirectory.resolve("WHEEL");
    return Pattern.compile("manylinux_2_(\\d{1,3})_")
        .matcher(Files.isRegularFile(wheelFile) ? Files.readString(wheelFile, ISO_8859_1) : "")
        .results()
        .map(tag -> Integer.parseInt(tag.group(1)))
        .min(Comparator.naturalOrder())
        .map(minor -> "2." + minor);
  }
}
