/** Computes the layers, the run file and the Spark command of a submission. */
package dev.bobbin.plan;
