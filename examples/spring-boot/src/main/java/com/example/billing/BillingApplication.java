package com.example.billing;

import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.config.TopicBuilder;

@SpringBootApplication
public class BillingApplication {
  public static void main(String[] args) {
    SpringApplication.run(BillingApplication.class, args);
  }

  /** Belfry creates no topics but its own. */
  @Bean
  NewTopic runsTopic(@Value("${billing.runs-topic}") String name) {
    return TopicBuilder.name(name).build();
  }
}
