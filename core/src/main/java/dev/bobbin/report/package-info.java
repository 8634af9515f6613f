/** Renders one application as a self-contained HTML page that can be shared. */
package dev.bobbin.report;
