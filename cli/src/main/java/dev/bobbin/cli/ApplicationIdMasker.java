package dev.bobbin.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Filters a scheduler's log, so that stopping the task kills this job's application and no other.
 * DolphinScheduler kills every complete application ID that it finds, except those with a capital
 * A. Airflow retains the last match of a looser pattern, so the job's ID is repeated after each
 * line that has another match.
 */
final class ApplicationIdMasker {
  /** Airflow's pattern, limited to the maximum length of a complete ID. */
  private static final Pattern AIRFLOW_ID = Pattern.compile("application[0-9_]{1,42}");

  /** DolphinScheduler's pattern. */
  private static final Pattern DOLPHIN_SCHEDULER_ID =
      Pattern.compile("application_\\d{1,20}_\\d{1,20}");

  private static final Pattern MATCH_OR_NEWLINE = Pattern.compile(AIRFLOW_ID.pattern() + "|\n");
  private static final String ID_PREFIX = "application";

  private final boolean masking;
  private final Supplier<String> jobIdSupplier;
  private String bufferedText = "";
  private boolean repeatPending;

  /**
   * If {@code masking} is false, the filter only inserts lines. {@code jobIdSupplier} returns ""
   * until the job has an ID.
   */
  ApplicationIdMasker(boolean masking, Supplier<String> jobIdSupplier) {
    this.masking = masking;
    this.jobIdSupplier = jobIdSupplier;
  }

  static String maskOtherIds(String text, String jobId) {
    return DOLPHIN_SCHEDULER_ID
        .matcher(text)
        .replaceAll(id -> id.group().equals(jobId) ? jobId : StringUtils.capitalize(id.group()));
  }

  /**
   * Returns the bytes that can be written now. Buffers a suffix that could be the start of an ID.
   */
  byte[] filter(byte[] bytes) {
    String text = bufferedText + new String(bytes, ISO_8859_1);
    Matcher suffixMatcher = AIRFLOW_ID.matcher(text);
    int splitIndex = Math.max(0, text.length() - ID_PREFIX.length() - 50);
    while (splitIndex < text.length()
        && !canExtendMatch(suffixMatcher.region(splitIndex, text.length()))) {
      splitIndex++;
    }
    bufferedText = text.substring(splitIndex);
    return filterText(text.substring(0, splitIndex));
  }

  /** Returns the buffered bytes. Call at the end of the stream. */
  byte[] drain() {
    byte[] remainingBytes = filterText(bufferedText);
    bufferedText = "";
    return remainingBytes;
  }

  @SuppressWarnings("JdkObsolete") // This is a stream, which is what hitEnd is for.
  private static boolean canExtendMatch(Matcher matcher) {
    matcher.lookingAt();
    return matcher.hitEnd();
  }

  private byte[] filterText(String text) {
    return MATCH_OR_NEWLINE
        .matcher(text)
        .replaceAll(match -> match.group().equals("\n") ? endLine() : filterMatch(match.group()))
        .getBytes(ISO_8859_1);
  }

  private String filterMatch(String match) {
    String filtered = masking ? maskOtherIds(match, jobIdSupplier.get()) : match;
    repeatPending |= filtered.startsWith(ID_PREFIX) && !filtered.equals(jobIdSupplier.get());
    return filtered;
  }

  private String endLine() {
    boolean repeat = repeatPending && !jobIdSupplier.get().isEmpty();
    repeatPending = false;
    return repeat ? "\nThis job is " + jobIdSupplier.get() + "\n" : "\n";
  }
}
