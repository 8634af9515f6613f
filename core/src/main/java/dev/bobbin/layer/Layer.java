package dev.bobbin.layer;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * A content-addressed archive or single file. Its bytes are produced on demand.
 *
 * @param label a short name, in characters that are safe in any path and shell
 * @param extension the file extension, from which YARN decides how to extract it
 * @param size the uncompressed size of its content, in bytes
 * @param description a short description of its content
 * @param cacheMissReason why a store might not contain it
 */
public record Layer(
    String label,
    String digest,
    String extension,
    long size,
    String description,
    String cacheMissReason,
    ContentWriter writer) {
  public static final String TAR = ".tar";
  public static final String TAR_GZ = ".tar.gz";

  /**
   * The modification time of every file in a layer. A CDS archive is valid only while the
   * modification times of its jars are unchanged.
   */
  public static final FileTime MODIFICATION_TIME =
      FileTime.from(Instant.parse("2020-01-01T00:00:00Z"));

  /**
   * The directory that contains the files of a layer that is part of a view. Before each container
   * starts, YARN lists the container's directory twice to a depth of five, which would take 100 ms
   * if it reached the files.
   */
  public static final String NESTED_ROOT = "_/_/_";

  private static final Pattern FILE_NAME = Pattern.compile("(.+)-([0-9a-f]{64})(\\..+)?");

  /** Writes the layer, and reports the size in bytes of each written file to {@code progress}. */
  public interface ContentWriter {
    void writeTo(OutputStream out, LongConsumer progress) throws IOException;
  }

  /** Returns a copy of this layer whose bytes are written by {@code newWriter}. */
  public Layer withWriter(ContentWriter newWriter) {
    return new Layer(label, digest, extension, size, description, cacheMissReason, newWriter);
  }

  public String getFileName() {
    return label + "-" + digest + extension;
  }

  /** Returns the layer's name in a container's working directory. */
  public String getAlias() {
    return getAliasForLabel(label);
  }

  public static String getAliasForLabel(String label) {
    return "__bobbin_" + label + "__";
  }

  /**
   * Returns the directory of the files of a layer that is part of a view, relative to a container's
   * working directory.
   */
  public static String getRootForLabel(String label) {
    return getAliasForLabel(label) + "/" + NESTED_ROOT;
  }

  /** Sanitizes {@code name} for use as a label. */
  public static String toLabel(String name) {
    return StringUtils.left(
        name.replaceAll("[^A-Za-z0-9_.-]", "_").replaceFirst("^[._]+", "x"), 60);
  }

  public static boolean isFileName(String name) {
    return FILE_NAME.matcher(name).matches();
  }

  /**
   * Reads {@code stored} to its end, and returns whether it matches the digest in {@code fileName}.
   */
  public static boolean isIntact(String fileName, InputStream stored) throws IOException {
    Matcher matcher = FILE_NAME.matcher(fileName);
    return matcher.matches()
        && LayerTarWriter.computeDigests(fileName, stored).contains(matcher.group(2));
  }
}
