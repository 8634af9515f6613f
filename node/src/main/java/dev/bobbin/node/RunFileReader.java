package dev.bobbin.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Parses the run file, which describes the job as NUL-terminated {@code key=value} records. No
 * shell expands them.
 */
final class RunFileReader {
  private final String[] records;

  RunFileReader(String path) throws IOException {
    records = new String(Files.readAllBytes(Paths.get(path)), UTF_8).split("\0", -1);
  }

  List<String> getAll(String key) {
    return Arrays.stream(records)
        .filter(record -> record.startsWith(key + "="))
        .map(record -> record.substring(key.length() + 1))
        .collect(Collectors.toList());
  }

  Optional<String> get(String key) {
    return getAll(key).stream().findFirst();
  }
}
