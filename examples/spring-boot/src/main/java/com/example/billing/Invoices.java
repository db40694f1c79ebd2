package com.example.billing;

import java.time.YearMonth;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Service;

/** An ordinary bean, which knows nothing of Belfry. */
@Service
class Invoices {
  private static final Logger log = LoggerFactory.getLogger(Invoices.class);

  /** Each number is made of the month and the customer, so a second call names the same invoices. */
  List<String> issue(YearMonth month) {
    List<String> numbers = Stream.of("ada", "lin").map(customer -> month + "/" + customer).toList();
    log.info("Issued the invoices {}", numbers);
    return numbers;
  }
}
