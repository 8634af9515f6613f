package dev.bobbin.installer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.process.TestingContexts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvironmentSpecTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "-r base.txt | base.txt",
        "-r base.txt | sub/deep.txt",
        "  - --constraint=base.txt | base.txt",
        "./wheels/x-1-py3-none-any.whl | wheels/x-1-py3-none-any.whl",
        "x @ file:wheels/x-1-py3-none-any.whl | wheels/x-1-py3-none-any.whl",
        "--find-links wheels | wheels/new.whl",
        "./lib[extra] | lib/code.py",
        "my lib/inner ; python_version > '3' | my lib/inner/code.py",
        "x @ file:my%20lib/inner | my lib/inner/code.py",
        "-r base.txt | lib/code.py",
        "./lib | lib/pkg/build/x.py",
        "-e ./lib | lib/pyproject.toml"
      })
  void changeInIncludedFileChangesFingerprint(String line, String changedFile) throws IOException {
    assertThat(changesFingerprint(line, changedFile)).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "-e ./lib | lib/code.py",
        "./lib | lib/build/x.py",
        "# -r base.txt | base.txt",
        "lib | lib/code.py"
      })
  void unrelatedChangeKeepsFingerprint(String line, String changedFile) throws IOException {
    assertThat(changesFingerprint(line, changedFile)).isFalse();
  }

  @Test
  void regularFileNamedVenvIsIgnored() throws IOException {
    TestingContexts.writeFiles(directory, "job.py", "", ".venv", "etl");

    assertThat(EnvironmentSpec.findForScript(directory.resolve("job.py"))).isEmpty();
  }

  @Test
  void inlineMetadataKeepsItsLineNumbers() throws IOException {
    TestingContexts.writeFiles(
        directory,
        "job.py",
        "\u00EF\u00BB\u00BF#!/bin/x\r\n# /// script\r\n#\r\n# dependencies = [oops]\r\n# ///\r\n");
    Pep723Metadata metadata = Pep723Metadata.of(directory.resolve("job.py")).orElseThrow();

    assertThatThrownBy(metadata::parseToml).hasMessageEndingWith("job.py:4");
  }

  @Test
  void inlineMetadataTakesPrecedenceOverSiblingFiles() throws IOException {
    TestingContexts.writeFiles(
        directory,
        "a.py",
        "# /// script\n# ///\n",
        "b.py",
        "",
        "environment.yml",
        "",
        "uv.lock",
        "",
        "sub/c.py",
        "");

    assertThat(EnvironmentSpec.findForScript(directory.resolve("a.py")))
        .contains(directory.resolve("a.py"));
    assertThat(EnvironmentSpec.findForScript(directory.resolve("b.py")))
        .contains(directory.resolve("environment.yml"));
    assertThat(EnvironmentSpec.findForScript(directory.resolve("sub/c.py"))).isEmpty();
  }

  @Test
  void directoryInVariableDoesNotAffectFingerprint() throws IOException {
    List<String> lines = List.of("variables:", "  DATA: " + directory);
    String before = SpecFingerprint.computeFingerprint(directory.resolve("environment.yml"), lines);

    TestingContexts.writeFiles(directory, "new.csv", "");

    assertThat(SpecFingerprint.computeFingerprint(directory.resolve("environment.yml"), lines))
        .isEqualTo(before);
  }

  private boolean changesFingerprint(String line, String changedFile) throws IOException {
    TestingContexts.writeFiles(
        directory,
        "base.txt",
        "-r sub/deep.txt\n-r base.txt\n",
        "sub/deep.txt",
        "./lib",
        "my lib/inner/code.py",
        "a",
        "wheels/x-1-py3-none-any.whl",
        "a",
        "lib/pyproject.toml",
        "a",
        "lib/code.py",
        "a");
    String before =
        SpecFingerprint.computeFingerprint(directory.resolve("requirements.txt"), List.of(line));
    TestingContexts.writeFiles(directory, changedFile, "changed");
    return !SpecFingerprint.computeFingerprint(directory.resolve("requirements.txt"), List.of(line))
        .equals(before);
  }
}
