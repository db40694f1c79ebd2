export default {
  greet: async (run) => {
    const greeting = `Hello, ${run.params.name}!`;
    run.log(greeting);
    console.log(`${run.job}: run ${run.id}, planned for ${run.scheduledFor.toISOString()}: ${greeting}`);
    return { greeting };
  },
};
