package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Recovers from /proc/self/cmdline the argument bytes that the JVM cannot decode in its locale. */
final class ProcCmdlineArguments {
  private ProcCmdlineArguments() {}

  /**
   * Returns the non-ASCII bytes of such an argument as lone surrogates, as {@link JobSpec} expects.
   */
  static List<String> recover(String[] decoded) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(decoded));
    for (int i = 0; i < decoded.length; i++) {
      if (decoded[i].indexOf('\uFFFD') >= 0) {
        // The file ends with a NUL, so the last field is empty.
        String[] raw = Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1);
        StringBuilder escaped = new StringBuilder();
        raw[raw.length - 1 - decoded.length + i]
            .chars()
            .forEach(it -> escaped.append((char) (it < 0x80 ? it : 0xDC00 + it)));
        arguments.set(i, escaped.toString());
      }
    }
    return arguments;
  }
}
