// Streamlit runs a component's script from a blob, where no import can be resolved. So each component gets this
// script, which hands over to the component's own module on the app's route.
export default async function load(component) {
  const name = component.name.replace("augscope_", "");
  const module = await import(`${location.origin}/augscope/components/${name}/${name}.js`);
  module.default(component);
}
