package dev.bobbin.python;

import static java.util.Objects.requireNonNull;

import dev.bobbin.io.Json;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The installed packages according to {@code conda-meta}. File content is always read from disk.
 */
record CondaMetadata(SortedMap<String, PackageRecord> packagesByName) {
  record PackageRecord(List<String> dependencies, List<String> files) {}

  static boolean isCondaPrefix(Path prefix) {
    return Files.isDirectory(prefix.resolve("conda-meta"));
  }

  static CondaMetadata read(Path prefix) throws IOException {
    SortedMap<String, PackageRecord> packagesByName = new TreeMap<>();
    if (isCondaPrefix(prefix)) {
      JsonFactory factory = new JsonFactory();
      try (DirectoryStream<Path> recordFiles =
          Files.newDirectoryStream(prefix.resolve("conda-meta"), "*-*-*.json")) {
        for (Path recordFile : recordFiles) {
          // NAME-VERSION-BUILD.json
          String name = recordFile.getFileName().toString().replaceFirst("-[^-]*-[^-]*$", "");
          packagesByName.put(
              name, Json.translateExceptions(() -> parseRecord(factory, recordFile)));
        }
      }
    }
    return new CondaMetadata(packagesByName);
  }

  /**
   * Returns Python and its transitive dependencies, except pip, which conda lists but Python does
   * not need.
   */
  Set<String> getInterpreterPackages() {
    Set<String> requiredPackages = new TreeSet<>();
    Deque<String> pending = new ArrayDeque<>(List.of("python"));
    while (!pending.isEmpty()) {
      String name = pending.pop();
      PackageRecord packageRecord = packagesByName.get(name);
      if (packageRecord != null && !name.equals("pip") && requiredPackages.add(name)) {
        packageRecord.dependencies().forEach(spec -> pending.push(spec.split("[ =<>!~\\[]", 2)[0]));
      }
    }
    return requiredPackages;
  }

  Map<String, String> getGlibcRequirements() {
    Map<String, String> requirements = new HashMap<>();
    packagesByName.forEach((name, packageRecord) ->
        packageRecord.dependencies().stream()
            .filter(spec -> spec.startsWith("__glibc >="))
            .forEach(
                spec -> requirements.put(name, spec.replaceFirst("__glibc >=([\\d.]+).*", "$1"))));
    return requirements;
  }

  List<String> getInterpreterFiles() {
    return getInterpreterPackages().stream()
        .flatMap(name -> requireNonNull(packagesByName.get(name)).files().stream())
        .toList();
  }

  // Parse as a stream and stop early: most of a record is a table of hashes after `depends` and
  // `files`.
  private static PackageRecord parseRecord(JsonFactory factory, Path recordFile) {
    Map<String, List<String>> lists = new HashMap<>();
    try (JsonParser json = factory.createParser(ObjectReadContext.empty(), recordFile)) {
      json.nextToken();
      while (lists.size() < 2 && json.nextToken() == JsonToken.PROPERTY_NAME) {
        String field = json.currentName();
        if (json.nextToken() == JsonToken.START_ARRAY
            && (field.equals("depends") || field.equals("files"))) {
          List<String> items = new ArrayList<>();
          while (json.nextToken() == JsonToken.VALUE_STRING) {
            items.add(json.getString());
          }
          lists.put(field, items);
        } else {
          json.skipChildren();
        }
      }
    }
    return new PackageRecord(
        lists.getOrDefault("depends", List.of()), lists.getOrDefault("files", List.of()));
  }
}
