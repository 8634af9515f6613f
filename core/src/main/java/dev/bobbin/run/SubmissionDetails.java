package dev.bobbin.run;

import java.util.List;

/**
 * Data that only the submitter has, stored for a later report. Times are in milliseconds since the
 * epoch.
 *
 * @param settings rows of a key, its value with secrets masked, and its source
 */
public record SubmissionDetails(
    int format,
    long began,
    long planned,
    long uploaded,
    List<LayerSummary> layers,
    List<List<String>> settings) {
  public static final int FORMAT = 1;

  public record LayerSummary(String name, long bytes, boolean reused) {}

  /**
   * Returns the details for a later run of the same deployment, which packs and uploads nothing.
   */
  public SubmissionDetails copyForRerun(long now) {
    return new SubmissionDetails(
        format,
        now,
        now,
        now,
        layers.stream().map(it -> new LayerSummary(it.name(), it.bytes(), true)).toList(),
        settings);
  }
}
