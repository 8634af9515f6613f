package dev.bobbin.diagnosis;

import dev.bobbin.io.Json;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Extracts a subprocess's output lines from an Airflow task log. Any other log passes unchanged.
 */
final class AirflowLogDecoder implements Consumer<String> {
  // [2027-01-04, 10:00:00 UTC] {spark_submit.py:644} INFO - text
  // [2027-01-04T10:00:00.1Z] INFO - text source=airflow.task.hooks.x  loc=subprocess.py:99
  private static final Pattern RECORD =
      Pattern.compile("\\[\\d{4}-[^]]{5,40}] (?:\\{+[\\w.]+:\\d+}+ )?([A-Z]+) - ?");
  private static final Pattern SOURCE = Pattern.compile(" source=(airflow\\.|task\\b)");
  private static final Pattern JSON_RECORD = Pattern.compile("\"logger\":\"(airflow\\.|task\\b)");
  private static final Pattern COMMAND_FAILED =
      Pattern.compile(
          "AirflowException: (Cannot execute: |Bash command failed|SSH operator error)");
  private static final Pattern PYTHON_FRAME = Pattern.compile("File \".+\", line \\d");
  private static final Pattern JAVA_FRAME = Pattern.compile("at \\S+\\(|\\.\\.\\. \\d+ more");
  // What ends a Python traceback, or the part of one that Spark quotes.
  private static final Pattern TRACEBACK_END =
      Pattern.compile("[\\w.]+: |[\\w.]*[A-Z]\\w*:?$|Traceback \\(|\\d\\d/\\d\\d/");

  private final Consumer<String> sink;
  private boolean inTraceback;

  AirflowLogDecoder(Consumer<String> sink) {
    this.sink = sink;
  }

  /**
   * Whether {@code line} is Airflow's exception for a failed command, which does not give the
   * cause.
   */
  static boolean isCommandFailure(String line) {
    return line.contains("AirflowException") && COMMAND_FAILED.matcher(line).find();
  }

  @Override
  public void accept(String line) {
    if (line.startsWith("{\"timestamp\"") && JSON_RECORD.matcher(line).find()) {
      try {
        emitIndented(String.valueOf(Json.readMap(line).get("event")));
      } catch (IOException truncated) {
        sink.accept(line);
      }
      return;
    }
    if (line.startsWith("[")) {
      Matcher record = RECORD.matcher(line);
      if (record.lookingAt()) {
        String text = line.substring(record.end());
        if (record.group(1).equals("INFO")) {
          emitIndented(SOURCE.split(text, 2)[0]);
        } else {
          // A line with only the log level makes LogScanner end the preceding error block.
          sink.accept(record.group(1));
          sink.accept(text);
        }
        return;
      }
    }
    sink.accept(line);
  }

  /**
   * Restores the indentation that SparkSubmitOperator strips, which distinguishes source code from
   * a message.
   */
  private void emitIndented(String text) {
    String line = text.stripTrailing();
    boolean isFrame = PYTHON_FRAME.matcher(line).lookingAt();
    inTraceback = isFrame || (inTraceback && !TRACEBACK_END.matcher(line).lookingAt());
    if (JAVA_FRAME.matcher(line).lookingAt()) {
      sink.accept("\t" + line);
    } else {
      sink.accept((isFrame ? "  " : inTraceback ? "    " : "") + line);
    }
  }
}
