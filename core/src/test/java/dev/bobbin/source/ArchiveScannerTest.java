package dev.bobbin.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.process.TestingContexts;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchiveScannerTest {
  private static final Map<String, String> CONTENTS =
      Map.of(
          "", "text",
          "keytab", "\5\2\0\0\0A",
          "key", "-----BEGIN PRIVATE KEY-----\n" + "A".repeat(64),
          "password", "export DB_PASSWORD=hunter2\n");

  @TempDir Path directory;

  /** Each member is {@code PATH} or {@code PATH:KIND}, where the kind is a key of CONTENTS. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true  | a.zip    | readme.txt auth/ticket:keytab
          true  | a.tar    | ./tls/server.pem:key
          true  | a.tgz    | conf/.env
          true  | a.tar.gz | conf/db.sh:password
          true  | a.jar    | application.properties:password
          true  | a.jar    | com/acme/etl.keytab
          true  | a.whl    | etl/secrets.yaml etl-1.dist-info/METADATA
          true  | a.tgz    | etc/conda/activate.d/env_vars.sh:password bin/python
          false | a.zip    | model/tokens.txt model/special_tokens_map.json
          false | a.zip    | auth/credentials.py auth/token.py
          false | a.jar    | com/google/api/google.jks com/acme/Credentials.class org/lib/test/server.pem:key
          false | a.zip    | lib/tests/server.pem:key lib/secrets.json lib-1.dist-info/METADATA six-1.dist-info/METADATA
          false | a.tgz    | env/lib/python3.11/test/keycert.pem:key env/share/doc/sample.sh:password env/bin/python
          """)
  void detectsUserSecretsAndIgnoresLibrarySamples(boolean expected, String name, String members)
      throws IOException {
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (String member : StringUtils.split(members)) {
      files.put(
          StringUtils.substringBefore(member, ':'),
          CONTENTS.getOrDefault(StringUtils.substringAfter(member, ':'), "").getBytes(ISO_8859_1));
    }

    assertThat(containsSecret(name, createArchive(name, files))).isEqualTo(expected);
  }

  @Test
  void findsASecretInANestedArchive() throws IOException {
    byte[] inner = createArchive("certs.zip", Map.of("etl.keytab", new byte[0]));

    assertThat(containsSecret("a.tgz", createArchive("a.tgz", Map.of("certs.zip", inner))))
        .isTrue();
  }

  @Test
  void truncatedArchiveCountsAsASecret() throws IOException {
    byte[] archive = createArchive("a.zip", Map.of("readme.txt", new byte[1]));

    assertThat(containsSecret("a.zip", Arrays.copyOf(archive, archive.length / 2))).isTrue();
  }

  private boolean containsSecret(String name, byte[] archive) throws IOException {
    return ArchiveScanner.containsSecret(
        TestingContexts.create(directory), Files.write(directory.resolve(name), archive));
  }

  private static byte[] createArchive(String name, Map<String, byte[]> files) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    if (name.matches(".*\\.(zip|jar|whl)")) {
      try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
          zip.putNextEntry(new ZipEntry(file.getKey()));
          zip.write(file.getValue());
        }
      }
    } else {
      OutputStream out = name.endsWith("gz") ? new GZIPOutputStream(bytes) : bytes;
      try (TarArchiveOutputStream tar = new TarArchiveOutputStream(out)) {
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
          TarArchiveEntry entry = new TarArchiveEntry(file.getKey());
          entry.setSize(file.getValue().length);
          tar.putArchiveEntry(entry);
          tar.write(file.getValue());
          tar.closeArchiveEntry();
        }
      }
    }
    return bytes.toByteArray();
  }
}
